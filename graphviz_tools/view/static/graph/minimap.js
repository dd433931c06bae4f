// The whole picture in small, with the part in view outlined. It shows only when the picture does not fit.
import { el, set, svg } from "../dom.js";
import { clamp, contains, grown } from "./geometry.js";

/** @typedef {import("./geometry.js").Box} Box */

const STYLES = ["frame", "pending", "done", "lit", "warning", "nan", "current"];
const STRIP_WIDTH = 40;
const INSET_WIDTH = 130;
const INSET_HEIGHT = 90;
const MARGIN = 14;

/** @param {import("./camera.js").Camera} camera @param {() => void} onGesture */
export function createMinimap(camera, onGesture) {
  const paths = STYLES.map((style) => svg("path", { "data-style": style }));
  const outline = el("div", "gvt-minimap-view");
  const map = svg("svg", {}, paths);
  const element = el("div", { class: "gvt-minimap", "aria-hidden": true, onpointerdown: go, onpointermove: go });
  element.append(map, outline);
  let whole = { x: 0, y: 0, width: 1, height: 1 };
  let [across, down] = [1, 1];
  /** @type {Map<string, Box[]>} Boxes by their rectangle here, which many may share. */
  let cells = new Map();

  /** @param {PointerEvent} event */
  function go(event) {
    if (!event.buttons) return;
    element.setPointerCapture(event.pointerId);
    const corner = map.getBoundingClientRect();
    onGesture();
    camera.centre((event.clientX - corner.x) / across, (event.clientY - corner.y) / down);
  }

  return {
    element,
    /** @param {import("./geometry.js").Scene} scene */
    load(scene) {
      whole = { x: 0, y: 0, width: scene.width || 1, height: scene.height || 1 };
      // A deep graph is far longer than it is wide, so its map is stretched.
      across = scene.downward
        ? STRIP_WIDTH / whole.width
        : Math.min(INSET_WIDTH / whole.width, INSET_HEIGHT / whole.height);
      down = scene.downward ? Math.min((camera.height - 2 * MARGIN) / whole.height, 0.4) : across;
      set(element, { "data-strip": scene.downward });
      set(map, { width: whole.width * across, height: Math.max(whole.height * down, 0) });
      cells = new Map();
      for (const box of scene.boxes) {
        const [x, y] = [box.x * across, box.y * down].map(Math.round);
        const [width, height] = [box.width * across, box.height * down].map((size) => Math.max(Math.round(size), 1));
        if (box.open && height < 6) continue;
        const path = `M${x},${y}h${width}v${height}h${-width}z`;
        if (!cells.get(path)?.push(box)) cells.set(path, [box]);
      }
    },
    move() {
      const view = camera.view();
      element.hidden = contains(grown(view, MARGIN), whole);
      const [left, right] = [view.x, view.x + view.width].map((x) => clamp(x, 0, whole.width) * across);
      const [top, bottom] = [view.y, view.y + view.height].map((y) => clamp(y, 0, whole.height) * down);
      const size = `width:${Math.round(right - left)}px;height:${Math.round(bottom - top)}px`;
      set(outline, { style: `${size};transform:translate(${Math.round(left)}px,${Math.round(top)}px)` });
    },
    /** @param {import("./looks.js").Looks} looks */
    paint(looks) {
      const outlines = STYLES.map(() => "");
      for (const [path, boxes] of cells) {
        outlines[Math.max(...boxes.map((box) => STYLES.indexOf(styleOf(box, looks))))] += path;
      }
      paths.forEach((each, index) => set(each, { d: outlines[index] }));
    },
  };
}

/** @param {Box} box @param {import("./looks.js").Looks} looks */
function styleOf(box, looks) {
  if (box.open) return "frame";
  const [status, mark] = [looks.status(box), looks.mark(box)];
  if (status === "current") return status;
  if (mark) return mark[0] === "warning" ? "warning" : "nan";
  return looks.isLit(box) ? "lit" : status;
}
