// Keeps the picture from jumping when a box opens or closes.
import { clamp } from "./geometry.js";

/** @typedef {import("./geometry.js").Scene} Scene */
/** @typedef {import("./geometry.js").Box} Box */

/**
 * The box that has opened or closed nearest to the view, and how far to move the picture so that it stays put.
 * @param {Scene} before @param {Scene} after @param {import("./geometry.js").Rect} view
 */
export function findAnchor(before, after, view) {
  const now = new Map(after.boxes.map((box) => [box.id, box]));
  const pairs = before.boxes.flatMap((was) => {
    const box = now.get(was.id);
    return box ? [{ was, box }] : [];
  });
  const [x, y] = [view.x + view.width / 2, view.y + view.height / 2];
  /** @param {Box} box */
  const distance = (box) => Math.hypot(x - clamp(x, box.x, box.x + box.width), y - clamp(y, box.y, box.y + box.height));
  const changed = pairs.filter(({ was, box }) => was.open !== box.open);
  const [nearest] = changed.sort((one, other) => distance(one.was) - distance(other.was));
  if (!nearest) return undefined;
  const { was, box } = nearest;
  if (!after.downward) return { box, right: was.x - box.x, down: was.y - box.y };
  // Down the page it grows to both sides, so that the boxes above it stay still too.
  const above = pairs.filter((each) => !each.box.open && !each.was.open && each.box.y < box.y).at(-1) ?? nearest;
  const right = above.was.x + above.was.width / 2 - above.box.x - above.box.width / 2;
  return { box, right, down: was.y - box.y };
}
