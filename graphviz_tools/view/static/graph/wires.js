// The wires in view, as one path for each way that a wire can look.
import { set, svg } from "../dom.js";
import { clamp } from "./geometry.js";

/** @typedef {import("./geometry.js").Rect} Rect */
/** @typedef {{line: string, head: string}} Outline */

/** From back to front, so that a shared trunk shows its strongest wire. */
const STYLES = /** @type {const} */ (["faded", "order", "pending", "done", "strong"]);
const RADIUS = 5;
const HEAD = 6;

export function createWires() {
  const paths = STYLES.map((style) => ({
    style,
    line: svg("path", { class: "gvt-wire", "data-style": style }),
    head: svg("path", { class: "gvt-wire-head", "data-style": style }),
  }));
  return {
    element: svg(
      "svg",
      { class: "gvt-wires", "aria-hidden": true },
      paths.map(({ line, head }) => [line, head]),
    ),
    /** @param {{outline: Outline, style: string}[]} wires */
    draw(wires) {
      for (const { style, line, head } of paths) {
        const outlines = wires.filter((wire) => wire.style === style).map((wire) => wire.outline);
        set(line, { d: outlines.map((outline) => outline.line).join("") });
        set(head, { d: outlines.map((outline) => outline.head).join("") });
      }
    },
  };
}

/**
 * A wire's rounded line and its arrowhead. It is cut to `limits`, since dashing a very long line is slow.
 * @param {number[]} flat x and y in turn. @param {Rect} limits @returns {Outline}
 */
export function outlineOf(flat, limits) {
  const points = [];
  for (let index = 0; index < flat.length; index += 2) {
    const x = clamp(flat[index], limits.x, limits.x + limits.width);
    points.push([x, clamp(flat[index + 1], limits.y, limits.y + limits.height)]);
  }
  const tip = points[points.length - 1];
  const base = towards(tip, points[points.length - 2], HEAD);
  let line = `M${points[0]}`;
  for (let index = 1; index < points.length - 1; index++) {
    const [before, corner, after] = points.slice(index - 1, index + 2);
    const radius = Math.min(RADIUS, length(before, corner) / 2, length(corner, after) / 2);
    line += `L${towards(corner, before, radius)}Q${corner} ${towards(corner, after, radius)}`;
  }
  const side = [(base[1] - tip[1]) / 2, (tip[0] - base[0]) / 2];
  const head = `M${tip}L${base[0] + side[0]},${base[1] + side[1]}L${base[0] - side[0]},${base[1] - side[1]}z`;
  return { line: `${line}L${base}`, head };
}

/** @param {number[]} start @param {number[]} end */
function length(start, end) {
  return Math.hypot(end[0] - start[0], end[1] - start[1]);
}

/** @param {number[]} start @param {number[]} end @param {number} distance */
function towards(start, end, distance) {
  const share = distance / (length(start, end) || 1);
  return [start[0] + (end[0] - start[0]) * share, start[1] + (end[1] - start[1]) * share];
}
