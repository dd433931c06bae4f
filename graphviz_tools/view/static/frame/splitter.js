// The edges between the graph, the drawer and the inspector, which a pointer or the arrow keys move.
import { el, set } from "../dom.js";

const [LEAST, MOST, KEY_STEP] = [15, 85, 5];

/** @param {HTMLElement} body @param {"drawer" | "inspector"} name @param {HTMLElement} pane */
export function createSplitter(body, name, pane) {
  const isDrawer = name === "drawer";
  const size = isDrawer ? "height" : "width";

  /** @param {number} percent The pane's share of the body. */
  function resize(percent) {
    const share = Math.round(Math.min(Math.max(percent, LEAST), MOST) * 10) / 10;
    body.style.setProperty(`--gvt-${name}`, `${share}%`);
    set(splitter, { "aria-valuenow": share });
  }

  const share = () => (100 * pane.getBoundingClientRect()[size]) / body.getBoundingClientRect()[size];
  const splitter = el("div", {
    class: `gvt-splitter gvt-splitter-${name}`,
    role: "separator",
    tabindex: 0,
    "aria-label": `Size of the ${name}`,
    "aria-orientation": isDrawer ? "horizontal" : "vertical",
    onfocus: () => set(splitter, { "aria-valuenow": Math.round(share()) }),
    onpointerdown: (/** @type {PointerEvent} */ event) => splitter.setPointerCapture(event.pointerId),
    onmousedown: (/** @type {MouseEvent} */ event) => event.preventDefault(),
    onpointermove(/** @type {PointerEvent} */ event) {
      if (!splitter.hasPointerCapture(event.pointerId)) return;
      const frame = body.getBoundingClientRect();
      resize((100 * (isDrawer ? frame.bottom - event.clientY : frame.right - event.clientX)) / frame[size]);
    },
    onkeydown(/** @type {KeyboardEvent} */ event) {
      const direction = (isDrawer ? ["ArrowDown", "ArrowUp"] : ["ArrowRight", "ArrowLeft"]).indexOf(event.key);
      if (direction < 0) return;
      event.preventDefault();
      resize(share() + (direction ? KEY_STEP : -KEY_STEP));
    },
  });
  return splitter;
}
