// Which part of the picture is in view. It never waits for the kernel.
import { clamp } from "./geometry.js";

/** @typedef {import("./geometry.js").Rect} Rect */

const SMALLEST = 0.05;
const LARGEST = 3;
const LARGEST_FIT = 1.15;
const READABLE = 10 / 11;
/** A picture that fits at this scale is better seen whole than cut. */
const READABLE_WHOLE = 0.78;
const MARGIN = 11;
/** So many pixels of the picture always stay in view. */
const KEPT = 60;

export class Camera {
  /** Where the picture's corner is in the viewport. */
  x = 0;
  y = 0;
  scale = 1;
  /** The viewport's size. */
  width = 0;
  height = 0;
  picture = { width: 1, height: 1, downward: false };

  /** @param {() => void} onMove */
  constructor(onMove) {
    this.onMove = onMove;
  }

  /** @returns {Rect} In the picture's units. */
  view() {
    const { x, y, width, height, scale } = this;
    return { x: -x / scale, y: -y / scale, width: width / scale, height: height / scale };
  }

  /** @param {number} right @param {number} down */
  pan(right, down) {
    this.#place(this.x + right, this.y + down);
  }

  /** As `pan`, but it stops at the picture's ends, and says whether it moved. @param {number} right @param {number} down */
  scroll(right, down) {
    const x = scrolled(this.x, right, this.width - this.picture.width * this.scale);
    const y = scrolled(this.y, down, this.height - this.picture.height * this.scale);
    if (x === this.x && y === this.y) return false;
    this.#place(x, y);
    return true;
  }

  /** @param {number} factor The point of the viewport at `x` and `y` stays still. */
  zoom(factor, x = this.width / 2, y = this.height / 2) {
    const scale = clamp(this.scale * factor, clamp(this.#fitting(), SMALLEST, 0.5), LARGEST);
    const ratio = scale / this.scale;
    this.#place(x - (x - this.x) * ratio, y - (y - this.y) * ratio, scale);
  }

  fit() {
    this.#frame(Math.max(this.#fitting(), SMALLEST), this.view());
  }

  /** The first view: all of it if that can be read, and else the part around `start`. @param {Rect} [start] */
  begin(start = { x: 0, y: 0, width: 0, height: 0 }) {
    const across = this.picture.downward ? (this.width - 2 * MARGIN) / this.picture.width : 0;
    this.#frame(this.#fitting() >= READABLE_WHOLE ? this.#fitting() : clamp(across, READABLE, 1), start);
  }

  /** @param {number} x @param {number} y In the picture's units. */
  centre(x, y) {
    this.#place(this.width / 2 - x * this.scale, this.height / 2 - y * this.scale);
  }

  /** Pans only if `rect` is not all in view. @param {Rect} rect @param {number} share Of the viewport, to leave beyond it. */
  show(rect, share = 0.25) {
    const { x, y, width, height, scale } = this;
    const right = shift(x + rect.x * scale, rect.width * scale, width, share);
    const down = shift(y + rect.y * scale, rect.height * scale, height, share);
    if (right || down) this.pan(right, down);
  }

  #fitting() {
    const { width, height, picture } = this;
    return Math.min((width - 2 * MARGIN) / picture.width, (height - 2 * MARGIN) / picture.height, LARGEST_FIT);
  }

  /** Centred where it fits, and else around `middle`. @param {number} scale @param {Rect} middle */
  #frame(scale, middle) {
    /** @param {number} room @param {number} size @param {number} at */
    const offset = (room, size, at) =>
      size * scale <= room - MARGIN
        ? (room - size * scale) / 2
        : clamp(room / 2 - at * scale, room - MARGIN - size * scale, MARGIN);
    const x = offset(this.width, this.picture.width, middle.x + middle.width / 2);
    this.#place(x, offset(this.height, this.picture.height, middle.y + middle.height / 2), scale);
  }

  /** @param {number} x @param {number} y */
  #place(x, y, scale = this.scale) {
    this.scale = scale;
    this.x = clamp(x, KEPT - this.picture.width * scale, this.width - KEPT);
    this.y = clamp(y, KEPT - this.picture.height * scale, this.height - KEPT);
    this.onMove();
  }
}

/** @param {number} at @param {number} by @param {number} spare The viewport's size less the picture's. */
function scrolled(at, by, spare) {
  return at >= 0 && at <= spare ? at : clamp(at + by, Math.min(at, spare - MARGIN), Math.max(at, MARGIN));
}

/**
 * How far to move a span so that it lies well inside `room`.
 * @param {number} start @param {number} size @param {number} room @param {number} share
 */
function shift(start, size, room, share) {
  if (start >= 0 && start + size <= room) return 0;
  const margin = clamp((room - size) / 2, MARGIN, room * share);
  return Math.max(margin, Math.min(start, room - margin - size)) - start;
}
