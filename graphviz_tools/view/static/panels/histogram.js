// A histogram of a value's finite cells, with the chosen candidate's bin marked.
import { counted, svg } from "../dom.js";

const [WIDTH, HEIGHT, TOP, BOTTOM] = [276, 112, 18, 16];
const LETTER = 6;

/** A few round numbers in a range. @param {number} low @param {number} high @param {boolean} whole */
function ticks(low, high, whole) {
  const rough = Math.max(high / 4 - low / 4, whole ? 1 : 0);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  const first = Math.ceil(low / step);
  return [0, 1, 2, 3, 4].map((at) => (first + at) * step).filter((tick) => tick <= high);
}

/** @param {number} number */
function short(number) {
  const size = Math.abs(number);
  const rounded = Number(number.toPrecision(6));
  return size >= 1e6 || (size > 0 && size < 1e-3) ? rounded.toExponential().replace("e+", "e") : String(rounded);
}

/** Text centred on `x`, or as near as it fits. @param {string} text @param {number} x @param {number} y @param {string} [kind] */
function centred(text, x, y, kind) {
  const half = Math.min(text.length * LETTER, WIDTH) / 2;
  return svg("text", { class: kind, x: Math.min(Math.max(x, half), WIDTH - half), y, "text-anchor": "middle" }, text);
}

/**
 * @param {{counts: number[], low: number, high: number, whole?: boolean, names?: string[]}} bins
 * @param {{at: number, text: string} | null} mark
 */
export function histogram({ counts, low, high, whole = false, names }, mark) {
  // Halves, so that the width of a range that spans all of fp64 is finite.
  const share = (/** @type {number} */ number) => (number / 2 - low / 2) / (high / 2 - low / 2);
  const [most, base, pitch] = [Math.max(...counts), HEIGHT - BOTTOM, WIDTH / counts.length];
  const marked = mark ? Math.min(Math.floor(share(mark.at) * counts.length), counts.length - 1) : -1;
  const heightOf = (/** @type {number} */ count) => Math.max((count / most) * (base - TOP - 12), 1.5);
  const middle = (/** @type {number} */ bin) => (bin + 0.5) * pitch;
  const width = Math.min(pitch - 1, 44);
  const bars = counts.map((count, bin) => {
    const box = { x: middle(bin) - width / 2, y: base - heightOf(count), width, height: heightOf(count) };
    const kind = bin === marked ? "gvt-chart-chosen" : "gvt-chart-bar";
    return count > 0 && svg("rect", { class: kind, ...box }, svg("title", {}, counted(count, "cell")));
  });
  const labels = names
    ? names.map((name, bin) => centred(name, middle(bin), HEIGHT - 3))
    : ticks(low, high, whole).map((tick) => centred(short(tick), share(tick) * WIDTH, HEIGHT - 3));
  const peak = counts.indexOf(most);
  const pointer = mark && [
    svg("path", { class: "gvt-chart-pointer", d: `M${middle(marked)} ${TOP - 3}V${base}` }),
    centred(mark.text, middle(marked), TOP - 7, "gvt-chart-chosen"),
  ];
  const isLeft = marked >= peak ? middle(peak) > 70 : middle(peak) > WIDTH - 70;
  const side = { x: middle(peak) + (isLeft ? -4 : 4), y: TOP + 9, "text-anchor": isLeft ? "end" : "start" };
  return svg(
    "svg",
    { class: "gvt-chart", viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": "Histogram" },
    bars,
    svg("path", { class: "gvt-chart-axis", d: `M0 ${base + 0.5}H${WIDTH}` }),
    labels,
    pointer,
    svg("text", side, counted(most, "cell")),
  );
}
