// Which part of the picture is in view. It never waits for the kernel.
import { clamp } from "./geometry.js";

/** @typedef {import("./geometry.js").Rect} Rect */
/** @typedef {ReturnType<typeof createCamera>} Camera */

const SMALLEST = 0.05;
const LARGEST = 3;
const LARGEST_FIT = 1.15;
const READABLE = 10 / 11;
/** A picture that fits at this scale is better seen whole than cut. */
const READABLE_WHOLE = 0.8;
const MARGIN = 14;
/** So many pixels of the picture always stay in view. */
const KEPT = 60;

/** @param {() => void} onMove */
export function createCamera(onMove) {
  let picture = { width: 1, height: 1, downward: false };

  const fitting = () =>
    Math.min((camera.width - 2 * MARGIN) / picture.width, (camera.height - 2 * MARGIN) / picture.height, LARGEST_FIT);

  /** @param {number} x @param {number} y @param {number} [scale] */
  function place(x, y, scale = camera.scale) {
    camera.scale = scale;
    camera.x = clamp(x, KEPT - picture.width * scale, camera.width - KEPT);
    camera.y = clamp(y, KEPT - picture.height * scale, camera.height - KEPT);
    onMove();
  }

  /** Centred where it fits, and else from its start. @param {number} scale @param {Rect} [start] */
  function frame(scale, start = { x: 0, y: 0, width: 0, height: 0 }) {
    /** @param {number} room @param {number} size @param {number} middle */
    const offset = (room, size, middle) =>
      size * scale <= room - MARGIN
        ? (room - size * scale) / 2
        : clamp(room / 2 - middle * scale, room - MARGIN - size * scale, MARGIN);
    place(
      offset(camera.width, picture.width, start.x + start.width / 2),
      offset(camera.height, picture.height, start.y + start.height / 2),
      scale,
    );
  }

  const camera = {
    /** Where the picture's corner is in the viewport. */
    x: 0,
    y: 0,
    scale: 1,
    width: 0,
    height: 0,
    /** @param {typeof picture} size */
    setPicture: (size) => void (picture = size),
    /** @returns {Rect} In the picture's units. */
    view() {
      const { x, y, width, height, scale } = camera;
      return { x: -x / scale, y: -y / scale, width: width / scale, height: height / scale };
    },
    /** @param {number} right @param {number} down */
    pan: (right, down) => place(camera.x + right, camera.y + down),
    /** As `pan`, but it stops at the picture's ends, and says whether it moved. @param {number} right @param {number} down */
    scroll(right, down) {
      /** @param {number} at @param {number} by @param {number} spare */
      const moved = (at, by, spare) =>
        at >= 0 && at <= spare ? at : clamp(at + by, Math.min(at, spare - MARGIN), Math.max(at, MARGIN));
      const x = moved(camera.x, right, camera.width - picture.width * camera.scale);
      const y = moved(camera.y, down, camera.height - picture.height * camera.scale);
      if (x === camera.x && y === camera.y) return false;
      place(x, y);
      return true;
    },
    /** @param {number} factor The point of the viewport at `x` and `y` stays still. */
    zoom(factor, x = camera.width / 2, y = camera.height / 2) {
      const scale = clamp(camera.scale * factor, clamp(fitting(), SMALLEST, 0.5), LARGEST);
      const ratio = scale / camera.scale;
      place(x - (x - camera.x) * ratio, y - (y - camera.y) * ratio, scale);
    },
    fit: () => frame(Math.max(fitting(), SMALLEST)),
    /** The first view: all of it if that can be read, and else the part around `start`. @param {Rect} [start] */
    begin(start) {
      const across = picture.downward ? (camera.width - 2 * MARGIN) / picture.width : 0;
      frame(fitting() >= READABLE_WHOLE ? fitting() : clamp(across, READABLE, 1), start);
    },
    /** @param {number} x @param {number} y In the picture's units. */
    centre: (x, y) => place(camera.width / 2 - x * camera.scale, camera.height / 2 - y * camera.scale),
    /** Pans only if `rect` is not all in view. @param {Rect} rect @param {number} share Of the viewport, to leave beyond it. */
    show(rect, share = 0.25) {
      const { x, y, width, height, scale } = camera;
      const right = shift(x + rect.x * scale, rect.width * scale, width, share);
      const down = shift(y + rect.y * scale, rect.height * scale, height, share);
      if (right || down) camera.pan(right, down);
    },
  };
  return camera;
}

/** How far to move a span so that it lies well inside `room`. @param {number} start @param {number} size @param {number} room @param {number} share */
function shift(start, size, room, share) {
  if (start >= 0 && start + size <= room) return 0;
  const margin = clamp((room - size) / 2, MARGIN, room * share);
  return Math.max(margin, Math.min(start, room - margin - size)) - start;
}
