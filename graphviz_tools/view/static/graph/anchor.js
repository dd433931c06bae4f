// Keeps the picture from jumping when a box opens or closes.
import { clamp } from "./geometry.js";

/** @typedef {import("./geometry.js").Scene} Scene */
/** @typedef {import("./geometry.js").Box} Box */
/** @typedef {import("./geometry.js").Rect} Rect */

/**
 * The box that has opened or closed nearest to the view, and how far to move the picture so that it stays put.
 * @param {Scene} before @param {Scene} after @param {Rect} view
 */
export function findAnchor(before, after, view) {
  const now = new Map(after.boxes.map((box) => [box.id, box]));
  const pairs = before.boxes.flatMap((was) => {
    const box = now.get(was.id);
    return box ? [{ was, box }] : [];
  });
  const changed = nearest(
    pairs.filter(({ was, box }) => was.open !== box.open),
    view,
  );
  if (!changed) return undefined;
  const { was, box } = changed;
  // It starts where it did along the flow. Across the flow it grows both ways, so the box before it is held still.
  const along = after.downward ? "y" : "x";
  const earlier = pairs.filter((each) => !each.box.open && !each.was.open && each.was[along] < was[along]);
  const held = nearest(earlier, was) ?? changed;
  const [from, to] = [middle(held.was), middle(held.box)];
  return after.downward
    ? { box, right: from.x - to.x, down: was.y - box.y }
    : { box, right: was.x - box.x, down: from.y - to.y };
}

/** @param {Rect} rect */
function middle({ x, y, width, height }) {
  return { x: x + width / 2, y: y + height / 2 };
}

/** The first of the pairs whose box was nearest to the middle of `rect`. @param {{was: Box, box: Box}[]} pairs @param {Rect} rect */
function nearest(pairs, rect) {
  const { x, y } = middle(rect);
  /** @param {Box} box */
  const distance = (box) => Math.hypot(x - clamp(x, box.x, box.x + box.width), y - clamp(y, box.y, box.y + box.height));
  return pairs.sort((one, other) => distance(one.was) - distance(other.was)).at(0);
}
