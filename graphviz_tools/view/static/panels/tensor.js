// All the cells of the inspected value: as a histogram, a table or a heatmap, with their statistics.
import { asker } from "../context.js";
import { el, fill, link, segmented, set, whenChanged } from "../dom.js";
import { heatmap } from "./heatmap.js";
import { histogram } from "./histogram.js";
import { createSlice, pageOfCells } from "./slices.js";

/** @typedef {import("../context.js").Context} Context */

const VIEWS = { histogram: "Histogram", page: "Table", heatmap: "Heatmap" };

/** @param {Record<string, string>} statistics */
function figures(statistics) {
  return Object.entries(statistics).map(([name, text]) =>
    el("div", {}, el("div", "gvt-muted", name), el("div", { class: "gvt-mono gvt-cut", title: text }, text)),
  );
}

/** How far a section must move up to be seen whole, or at least from its top. @param {HTMLElement} section */
function overhang(section) {
  const [own, frame] = [section, section.parentElement ?? section].map((each) => each.getBoundingClientRect());
  return Math.max(Math.min(own.bottom - frame.bottom, own.top - frame.top), 0);
}

/** @param {Context} ctx */
export function createTensor(ctx) {
  /** @type {string | null} The view that the user chose. */
  let chosen = null;
  /** @type {{name: string, operand: number, label: string} | null} A literal operand that is shown in place of the result. */
  let literal = null;
  /** @type {any} */
  let summary = null;
  /** The user has asked for the cells, so they are scrolled into view once they are drawn. */
  let isCalledFor = false;
  const [heading, picture, statistics] = [
    el("h4", "gvt-heading gvt-cut"),
    el("div", "gvt-tensor-view"),
    el("div", "gvt-statistics"),
  ];
  const views = segmented("View of the cells", VIEWS, (view) => choose(view));
  const slice = createSlice(() => drawPicture());
  const top = el("div", "gvt-row gvt-tensor-top", heading, views.element);
  const element = el("div", "gvt-section", top, slice.element, picture, statistics);

  const subject = () => ({ name: ctx.get("state").value?.name, ...(literal && { operand: literal.operand }) });
  const view = () => (summary?.statistics ? (chosen ?? (summary.labelled ? "page" : "histogram")) : "page");
  /** @type {(message: string) => unknown} */
  const fail = (message) => fill(picture, el("p", "gvt-muted", message));
  /** An answer that comes after another value or view was chosen is dropped. @param {string} kind @param {(data: any) => void} draw */
  function ask(kind, draw, otherwise = fail) {
    const isWanted = (/** @type {any} */ args) => args.name === subject().name && ["summary", view()].includes(kind);
    return asker(ctx, kind, (data, args) => isWanted(args) && draw(data), otherwise);
  }
  const askSummary = ask("summary", drawSummary, failSummary);
  const askPage = ask("page", (page) => pageOfCells(picture, page, ctx.recorded ? null : slice));
  const askHeatmap = ask("heatmap", (map) => fill(picture, heatmap(map, showCell)));

  new MutationObserver(() => {
    if (isCalledFor) element.parentElement?.scrollBy(0, overhang(element));
    isCalledFor = false;
  }).observe(picture, { childList: true });

  /** @param {string} next */
  function choose(next) {
    [chosen, isCalledFor] = [next, true];
    drawPicture();
  }

  /** @param {number} row @param {number} column In the plane that is shown. */
  function showCell(row, column) {
    chosen = "page";
    slice.moveTo(row, column);
  }

  /** @param {any} next */
  function drawSummary(next) {
    summary = next;
    slice.fit(summary, ctx.get("state").row);
    const back = literal && [" ", link("×", () => showOperand(null, ""), { "aria-label": "Show the result" })];
    fill(heading, literal?.label ?? (summary.hasRows && ctx.get("outline").rows > 1 ? "All rows" : "All cells"), back);
    fill(statistics, figures(summary.statistics ?? {}));
    set(views.element, { hidden: !summary.statistics || ctx.recorded });
    set(element, { hidden: !literal && summary.single, "aria-busy": null });
    if (!element.hidden) drawPicture();
  }

  /** @param {string} message */
  function failSummary(message) {
    for (const part of [views.element, slice.element]) set(part, { hidden: true });
    set(element, { hidden: false, "aria-busy": null });
    fill(heading, "All cells");
    fill(statistics);
    fail(message);
  }

  function drawPicture() {
    const { value, row } = ctx.get("state");
    views.show(view());
    set(slice.element, { hidden: ctx.recorded || view() === "histogram" || !slice.hasChoices() });
    if (view() === "page") askPage({ ...subject(), ...slice.read() });
    else if (view() === "heatmap") askHeatmap({ ...subject(), ...slice.read() });
    else if (!summary.histogram) fail("No cell is finite.");
    else {
      const isMarked = !literal && summary.hasRows && value.number !== null;
      fill(
        picture,
        histogram(summary.histogram, isMarked ? { at: value.number, text: `row ${row}: ${value.text}` } : null),
      );
    }
  }

  /** @param {number | null} operand @param {string} label */
  function showOperand(operand, label) {
    literal = operand === null ? null : { name: subject().name, operand, label };
    isCalledFor = true;
    update();
  }

  const load = whenChanged((/** @type {any[]} */ ...[, readable]) => {
    const known = !literal && ctx.get("state").value?.summary;
    if (!readable) set(element, { hidden: true });
    else if (known) drawSummary(known);
    else {
      set(element, { "aria-busy": true });
      askSummary(subject());
    }
  });

  function update() {
    const { value, run, row } = ctx.get("state");
    if (literal?.name !== value?.name) literal = null;
    load(subject(), !!literal || value?.readable, value?.step, run, row);
  }

  return { element, update, showOperand };
}
