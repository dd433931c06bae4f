// Keeps in the page only the boxes and wires near the viewport, so that a frame's work does not grow with the graph.
import { el, whenChanged } from "../dom.js";
import { createBox, paintBox } from "./boxes.js";
import { boundsOf, contains, grown, overlaps } from "./geometry.js";
import { createWires, outlineOf } from "./wires.js";

/** @typedef {import("./geometry.js").Box} Box */
/** @typedef {import("./geometry.js").Rect} Rect */
/** @typedef {import("./looks.js").Looks} Looks */
/** @typedef {{source: Box, target: Box, points: number[], order: boolean, bounds: Rect}} Joint */

/** Below this scale no text can be read. */
const FAR = 0.35;
/** So many pixels beyond the viewport are drawn too. */
const SPARE = 160;
const SETTLE_MS = 250;

/** @param {import("./camera.js").Camera} camera @param {boolean} isLive */
export function createPicture(camera, isLive) {
  const [frames, closed, wires] = [el("div"), el("div"), createWires()];
  const element = el("div", "gvt-picture", frames, wires.element, closed);
  /** @type {Map<string, Box>} */
  let boxes = new Map();
  /** @type {Joint[]} */
  let joints = [];
  /** @type {Map<Box, {element: HTMLElement, paint: (look: import("./looks.js").Look, isFar: boolean) => void}>} */
  const drawn = new Map();
  /** @type {{joint: Joint, outline: import("./wires.js").Outline}[]} */
  let drawnWires = [];
  /** @type {Rect | undefined} */
  let drawnPart;

  /** @param {Box} box */
  function add(box) {
    const made = createBox(box);
    (box.open ? frames : closed).append(made);
    drawn.set(box, { element: made, paint: whenChanged((look, isFar) => paintBox(made, box, look, isFar, isLive)) });
  }

  /** @param {Rect} part */
  function drawPart(part) {
    drawnPart = part;
    for (const [box, each] of drawn) {
      if (overlaps(part, box)) continue;
      each.element.remove();
      drawn.delete(box);
    }
    for (const box of boxes.values()) if (overlaps(part, box) && !drawn.has(box)) add(box);
    const near = joints.filter((joint) => overlaps(part, joint.bounds));
    drawnWires = near.map((joint) => ({ joint, outline: outlineOf(joint.points, grown(part, SPARE)) }));
  }

  let wasFar = false;
  let settling = 0;
  return {
    element,
    /** @param {string | null | undefined} id */
    box: (id) => boxes.get(id ?? ""),
    /** The closed boxes that can be read now. */
    readable: () => (wasFar ? [] : [...drawn.keys()].filter((box) => !box.open)),
    /** @param {import("./geometry.js").Scene} scene */
    load(scene) {
      boxes = new Map(scene.boxes.map((box) => [box.id, box]));
      joints = scene.wires.map(([source, target, points, order]) => {
        const ends = /** @type {{source: Box, target: Box}} */ ({
          source: boxes.get(source),
          target: boxes.get(target),
        });
        return { ...ends, points, order, bounds: boundsOf(points) };
      });
      drawn.forEach((each) => each.element.remove());
      drawn.clear();
      drawnPart = undefined;
    },
    /** While a gesture lasts, the browser moves an image of the picture. It draws it sharp again afterwards. */
    glide() {
      element.style.willChange = "transform";
      clearTimeout(settling);
      settling = window.setTimeout(() => (element.style.willChange = ""), SETTLE_MS);
    },
    /** Follows the camera, and says whether there is something new to paint. */
    move() {
      const { x, y, scale } = camera;
      element.style.transform = `translate(${Math.round(x)}px, ${Math.round(y)}px) scale(${scale})`;
      const view = camera.view();
      const isCovered = drawnPart && contains(drawnPart, view) && drawnPart.height < 4 * view.height;
      if (isCovered && wasFar === scale < FAR) return false;
      wasFar = element.toggleAttribute("data-far", scale < FAR);
      drawPart(grown(view, SPARE / scale));
      return true;
    },
    /** @param {Looks} looks */
    paint(looks) {
      drawn.forEach((each, box) => each.paint(looks.of(box), wasFar));
      wires.draw(drawnWires.map(({ joint, outline }) => ({ outline, style: styleOf(joint, looks) })));
    },
  };
}

/** @param {Joint} joint @param {Looks} looks */
function styleOf({ source, target, order }, looks) {
  if (looks.isLit(target) !== undefined) return looks.isLit(source) && looks.isLit(target) ? "strong" : "faded";
  if (order) return "order";
  if (looks.status(source) === "pending") return "pending";
  return { current: "strong", done: "done", pending: "pending" }[looks.status(target)];
}
