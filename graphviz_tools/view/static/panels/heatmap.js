// A plane of cells as a picture. NaN and inf get marks as well as colours, however small their cells are.
import { el, svg } from "../dom.js";

const [SIDE, LEAST_SIDE, MOST_CELL] = [200, 24, 24];
const LEVELS = 16;
const MOST_MARKS = 400;
/** @type {Record<string, {kind: string, sign: string, name: string}>} */
const SPECIAL = {
  N: { kind: "gvt-heatmap-nan", sign: "✕", name: "NaN" },
  "+": { kind: "gvt-heatmap-inf", sign: "▲", name: "inf" },
  "-": { kind: "gvt-heatmap-inf", sign: "▼", name: "-inf" },
  "?": { kind: "gvt-heatmap-unknown", sign: "·", name: "no value" },
};

/** The [row, column] of every block, by its letter. @param {string[]} lines */
function blocksOf(lines) {
  /** @type {Map<string, number[][]>} */
  const blocks = new Map();
  lines.forEach((line, row) =>
    [...line].forEach((letter, column) => {
      if (!blocks.has(letter)) blocks.set(letter, []);
      blocks.get(letter)?.push([row, column]);
    }),
  );
  return blocks;
}

/** @param {string[]} scale @param {string[]} letters */
function legend(scale, letters) {
  const ends = scale.length > 0 && el("div", "gvt-heatmap-ends gvt-mono", ...scale.map((text) => el("span", {}, text)));
  const specials = letters.filter((letter) => letter in SPECIAL).map((letter) => SPECIAL[letter]);
  return el(
    "div",
    "gvt-heatmap-legend",
    specials.map(({ kind, sign, name }) => el("div", kind, `${sign} ${name}`)),
    ends && el("div", "gvt-heatmap-scale", el("div", "gvt-heatmap-ramp"), ends),
  );
}

/** @param {{lines: string[], shape: number[], scale: string[]}} map @param {(row: number, column: number) => void} choose */
export function heatmap({ lines, shape, scale }, choose) {
  const counts = [lines.length, lines[0].length];
  const [height, width] = counts.map((count) => Math.max(Math.min(count * MOST_CELL, SIDE), LEAST_SIDE));
  const [down, across] = [height / counts[0], width / counts[1]];
  const blocks = [...blocksOf(lines)];
  const areas = blocks.map(([letter, places]) => {
    const d = places.map(([row, column]) => `M${column} ${row}h1v1h-1z`).join("");
    const opacity = letter in SPECIAL ? 0.45 : 0.06 + (0.94 * parseInt(letter, LEVELS)) / (LEVELS - 1);
    return svg("path", { d, class: SPECIAL[letter]?.kind ?? "gvt-heatmap-level", "fill-opacity": opacity });
  });
  const marks = blocks.map(([letter, places]) => {
    const stride = Math.ceil(places.length / MOST_MARKS);
    const marked = letter in SPECIAL ? places.filter((_, index) => index % stride === 0) : [];
    return marked.map(([row, column]) => {
      const { kind, sign } = SPECIAL[letter];
      return svg("text", { class: kind, x: (column + 0.5) * across, y: (row + 0.5) * down }, sign);
    });
  });
  const onclick = (/** @type {MouseEvent} */ { clientX, clientY }) => {
    const { top, left } = picture.getBoundingClientRect();
    choose(Math.floor(((clientY - top) / height) * shape[0]), Math.floor(((clientX - left) / width) * shape[1]));
  };
  const picture = svg(
    "svg",
    { width, height, role: "img", "aria-label": `Heatmap of ${shape.join(" by ")} cells`, onclick },
    svg("title", {}, "Click to see the cells there"),
    svg("g", { transform: `scale(${across} ${down})`, "shape-rendering": "crispEdges" }, areas),
    marks,
  );
  return el("div", "gvt-heatmap", picture, legend(scale, [...new Set(blocks.map(([letter]) => letter))]));
}
