// Dragging, pinching and the wheel.
import { clamp } from "./geometry.js";

/** A press that moves less than this is a click. */
const SLOP = 4;
const LINE_HEIGHT = 16;
/** A mouse wheel moves far more at once than a pinch does. */
const LARGEST_TURN = 30;

/**
 * @param {HTMLElement} viewport @param {HTMLElement} root The whole view.
 * @param {import("./camera.js").Camera} camera @param {() => void} onGesture
 */
export function listenToGestures(viewport, root, camera, onGesture) {
  /** @type {Map<number, PointerEvent>} */
  const pressed = new Map();

  /** @param {number} factor @param {{clientX: number, clientY: number}} point */
  function zoomAt(factor, { clientX, clientY }) {
    const corner = viewport.getBoundingClientRect();
    camera.zoom(factor, clientX - corner.x, clientY - corner.y);
  }

  viewport.addEventListener("pointerdown", (event) => {
    if (event.button === 0) pressed.set(event.pointerId, event);
  });
  viewport.addEventListener("pointermove", (event) => {
    const before = pressed.get(event.pointerId);
    if (!before || !event.buttons) return;
    if (!viewport.hasPointerCapture(event.pointerId) && distance(before, event) < SLOP) return;
    // With the pointer captured, the release is no click on a box.
    viewport.setPointerCapture(event.pointerId);
    viewport.toggleAttribute("data-dragging", true);
    pressed.set(event.pointerId, event);
    onGesture();
    const other = [...pressed.values()].find((each) => each !== event);
    if (other) zoomAt(distance(event, other) / (distance(before, other) || 1), other);
    else camera.pan(event.clientX - before.clientX, event.clientY - before.clientY);
  });
  for (const type of /** @type {const} */ (["pointerup", "pointercancel", "pointerleave"])) {
    viewport.addEventListener(type, (event) => {
      pressed.delete(event.pointerId);
      viewport.toggleAttribute("data-dragging", false);
    });
  }

  /** @param {WheelEvent} event */
  function onWheel(event) {
    // A touchpad's pinch comes as Ctrl and the wheel. Until the view has focus, the notebook scrolls past it.
    const zooms = event.ctrlKey || event.metaKey;
    if (!zooms && !root.matches(":focus-within")) return;
    const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : LINE_HEIGHT;
    const [right, down] = event.shiftKey ? [event.deltaX || event.deltaY, 0] : [event.deltaX, event.deltaY];
    if (zooms) zoomAt(2 ** (-clamp(event.deltaY * unit, -LARGEST_TURN, LARGEST_TURN) / 100), event);
    else if (!camera.scroll(-right * unit, -down * unit)) return;
    event.preventDefault();
    onGesture();
  }
  viewport.addEventListener("wheel", onWheel, { passive: false });
}

/** @param {PointerEvent} one @param {PointerEvent} other */
function distance(one, other) {
  return Math.hypot(one.clientX - other.clientX, one.clientY - other.clientY);
}
