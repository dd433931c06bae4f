// A sweep: a value and the rank against one cell, in both precisions, with the exact points at which they flip.
import { asker, latestOnly } from "../context.js";
import { breakable, el, link, svg, whenChanged } from "../dom.js";
import { refill, typedInput, whenNew } from "./fields.js";

/** @typedef {import("../context.js").Context} Context */
/** @typedef {import("./fields.js").Field} Field */

const [WIDTH, LEFT, RIGHT, TOP] = [276, 40, 4, 18];
const HEIGHTS = [84, 44];

/** @param {number} share */
const across = (share) => LEFT + share * (WIDTH - LEFT - RIGHT);

/** @param {any} pane @param {number} top @param {number} height @param {number | null} now */
function drawPane({ title, ends, curves, bands }, top, height, now) {
  const bottom = top + height;
  const point = (/** @type {number[]} */ [x, y]) => `${across(x)},${bottom - 3 - y * (height - 6)}`;
  const lines = curves.map((/** @type {number[][][]} */ stretches, /** @type {number} */ at) =>
    stretches.map((points) => svg("polyline", { class: `gvt-sweep-curve-${at}`, points: points.map(point).join(" ") })),
  );
  const band = (/** @type {[number, number, string]} */ [from, to, text]) => [
    svg("rect", { class: "gvt-sweep-band", x: across(from), y: top, width: across(to) - across(from) + 1, height }),
    svg("text", { class: "gvt-sweep-spoiled", x: Math.min(across(from) + 2, WIDTH - 26), y: top + 11 }, text),
  ];
  return svg(
    "g",
    {},
    svg("text", { x: LEFT, y: top - 5, class: "gvt-sweep-name" }, title.length > 40 ? `${title.slice(0, 39)}…` : title),
    bands.map(band),
    svg("path", { class: "gvt-chart-axis", d: `M${LEFT} ${top}V${bottom}H${WIDTH - RIGHT}` }),
    now !== null && svg("path", { class: "gvt-sweep-now", d: `M${across(now)} ${top}V${bottom}` }),
    lines,
    svg("text", { x: LEFT - 4, y: top + 8, "text-anchor": "end" }, ends[1]),
    svg("text", { x: LEFT - 4, y: bottom - 1, "text-anchor": "end" }, ends[0]),
  );
}

/** @param {any} found @param {(text: string) => unknown} tryValue */
function plot({ panes, now, answer, ends: [low, high], isWhole }, tryValue) {
  let bottom = 0;
  const drawn = panes.map((/** @type {any} */ pane, /** @type {number} */ at) => {
    bottom += TOP + HEIGHTS[at];
    return drawPane(pane, bottom - HEIGHTS[at], HEIGHTS[at], now);
  });

  /** @param {MouseEvent} event */
  function onclick({ clientX }) {
    const box = chart.getBoundingClientRect();
    const share = (((clientX - box.left) / box.width) * WIDTH - LEFT) / (WIDTH - LEFT - RIGHT);
    const x = low + Math.min(Math.max(share, 0), 1) * (high - low);
    const digits = Math.max(2 - Math.floor(Math.log10(high - low || 1)), 0);
    tryValue(String(Number(x.toFixed(isWhole ? 0 : Math.min(digits, 100)))));
  }

  const props = { class: "gvt-chart gvt-sweep-plot", viewBox: `0 0 ${WIDTH} ${bottom + 1}`, role: "img" };
  const chart = svg(
    "svg",
    { ...props, "aria-label": answer, onclick },
    svg("title", {}, "Click to try a value"),
    drawn,
  );
  return chart;
}

/** @param {string[]} precisions */
function legend(precisions) {
  const key = (/** @type {string} */ kind, /** @type {string} */ title) =>
    el(
      "span",
      {},
      svg("svg", { width: 18, height: 8, "aria-hidden": true }, svg("path", { class: kind, d: "M0 4H16" })),
      title,
    );
  const keys = precisions.map((precision, at) => key(`gvt-sweep-curve-${at}`, precision));
  return el("div", "gvt-wrap gvt-muted gvt-sweep-legend", keys, key("gvt-sweep-now", "now"));
}

/** @param {any} found @param {(text: string) => unknown} tryValue */
function flipTable({ flips, precisions }, tryValue) {
  const line = (/** @type {any} */ { title, change, at: [own, ...others], across: past }) =>
    el(
      "tr",
      {},
      el("td", {}, breakable(title), " ", el("span", "gvt-muted gvt-sweep-change", change)),
      el(
        "td",
        "gvt-number",
        own && link(own, () => tryValue(past), { title: `Try ${past}`, "data-key": `${title} ${own}` }),
      ),
      others.map((/** @type {string} */ text) => el("td", "gvt-number", text)),
    );
  const titles = precisions.map((/** @type {string} */ precision) => el("th", "gvt-number", precision));
  const head = el("thead", {}, el("tr", {}, el("th", {}, "Flips from"), titles));
  return flips.length > 0 && el("table", "gvt-list gvt-sweep-flips", head, el("tbody", {}, flips.map(line)));
}

/** @param {Context} ctx */
export function createSweep(ctx) {
  const element = el("div", "gvt-sweep");
  /** @type {{name: string, index: number[], target?: string, between?: string[]} | null} */
  let asked = null;
  const ask = asker(ctx, "sweep", draw, (message) => refill(ctx, element, el("p", "gvt-muted", message)));
  const start = latestOnly(async () => {
    if (asked) await ctx.command("sweep", asked);
  });
  const restart = whenNew(() => start());
  const refresh = whenChanged((/** @type {number} */ count) => count && ask());

  /** @param {object} changes */
  function change(changes) {
    asked &&= { ...asked, ...changes };
    start();
  }

  /** @param {any} found */
  function draw(found) {
    if (!asked || String(found.cell) !== String([asked.name, asked.index])) return;
    const { name, index } = asked;
    const tryValue = (/** @type {string} */ text) => ctx.command("edit", { name, index, text });
    const options = found.targets.map((/** @type {string[]} */ [value, title]) =>
      el("option", { value, selected: value === found.target }, title),
    );
    const onchange = () => change({ target: target.value });
    const target = el(
      "select",
      { class: "gvt-input", "aria-label": "Plotted value", "data-key": "target", onchange },
      options,
    );
    const [low, high] = found.range;
    const range = [
      typedInput("From", low, (text) => change({ between: [text, high] })),
      typedInput("To", high, (text) => change({ between: [low, text] })),
    ];
    refill(
      ctx,
      element,
      el("b", {}, breakable(found.answer)),
      plot(found, tryValue),
      el("div", "gvt-row gvt-sweep-range", range),
      legend(found.precisions),
      flipTable(found, tryValue),
      options.length > 1 && el("label", "gvt-row gvt-muted", "Plot", target),
    );
  }

  return {
    element,
    /** Sweep a field, or none. It is swept again whenever the run changes. @param {Field | undefined} field */
    follow(field) {
      const cell = field && { name: field.name, index: field.index };
      if (JSON.stringify(cell) !== JSON.stringify(asked ? { name: asked.name, index: asked.index } : undefined)) {
        asked = cell ?? null;
        refill(
          ctx,
          element,
          el(
            "p",
            "gvt-muted",
            "Sweeping… ",
            link("Start again", () => start()),
          ),
        );
      }
      const { run, row, subject } = ctx.get("state");
      restart(cell, run, row, subject);
    },
    update: () => refresh(ctx.get("state").sweeps),
  };
}
