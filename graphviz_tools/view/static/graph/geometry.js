// The scene as Python sends it (view/graph/shapes.py describes each field), and rectangles.

/** @typedef {{x: number, y: number, width: number, height: number}} Rect */

/**
 * @typedef {Rect & {
 *   id: string, kind: string, node: string, lines: number, title: string, name: string, first: number, last: number,
 *   open?: boolean, parent?: string, generic?: boolean, caption?: string, type?: string, count?: string,
 *   role?: string, stub?: string
 * }} Box
 */

/** @typedef {[source: string, target: string, points: number[], order: boolean]} Wire */

/**
 * @typedef {object} Scene
 * @property {string} name
 * @property {number} width
 * @property {number} height
 * @property {boolean} downward
 * @property {number} ops
 * @property {string | null} focus
 * @property {Box[]} boxes
 * @property {Wire[]} wires
 */

/** @param {Rect} one @param {Rect} other */
export function overlaps(one, other) {
  return (
    one.x <= other.x + other.width &&
    other.x <= one.x + one.width &&
    one.y <= other.y + other.height &&
    other.y <= one.y + one.height
  );
}

/** @param {Rect} outer @param {Rect} inner */
export function contains(outer, inner) {
  return (
    outer.x <= inner.x &&
    outer.y <= inner.y &&
    inner.x + inner.width <= outer.x + outer.width &&
    inner.y + inner.height <= outer.y + outer.height
  );
}

/** @param {Rect} rect @param {number} margin @returns {Rect} */
export function grown({ x, y, width, height }, margin) {
  return { x: x - margin, y: y - margin, width: width + 2 * margin, height: height + 2 * margin };
}

/** @param {number} value @param {number} low @param {number} high */
export function clamp(value, low, high) {
  return Math.max(low, Math.min(value, high));
}

/** @param {number[]} points x and y in turn. @returns {Rect} */
export function boundsOf(points) {
  const [xs, ys] = [0, 1].map((axis) => points.filter((_, index) => index % 2 === axis));
  const [x, y] = [Math.min(...xs), Math.min(...ys)];
  return { x, y, width: Math.max(...xs) - x, height: Math.max(...ys) - y };
}
