// The toolbar: moving the cursor, what is open, and the row, precision and search that all panels share.
import { shortId } from "../cells.js";
import { button, el, fill, grouped, icon, segmented, set, whenChanged } from "../dom.js";
import { menuButton, picker } from "../popup.js";
import { available, chips, menu } from "../registry.js";
import { createBreakpoints } from "./breakpoints.js";
import { createHelp } from "./help.js";
import { MOVES } from "./moves.js";

/** @typedef {import("../context.js").Context} Context */

/** @param {Context} ctx */
function createTransport(ctx) {
  /** @param {keyof typeof MOVES} name @param {import("../dom.js").Child} label @param {object} [props] */
  const mover = (name, label, props) => {
    const { title, help, hint, run } = MOVES[name];
    return button(label, () => run(ctx), { "aria-label": title, title: `${help} (${hint})`, ...props });
  };
  const square = { class: "gvt-button gvt-square" };
  const backward = [mover("reset", icon("reset"), square), mover("back", [icon("left"), "Back"])];
  const run = mover("run", "", { class: "gvt-button gvt-run" });
  const forward = [
    mover("step", ["Step", icon("right")], { class: "gvt-button gvt-primary" }),
    run,
    mover("subScore", icon("next"), square),
  ];
  const others = [MOVES.into, MOVES.backInto, MOVES.subScore, MOVES.finding, MOVES.nan, MOVES.end];
  const more = menuButton(ctx, icon("down"), "More moves", () => others);
  const show = whenChanged((/** @type {boolean[]} */ ...[atStart, atEnd, running]) => {
    backward.forEach((each) => set(each, { "aria-disabled": atStart }));
    forward.forEach((each) => set(each, { "aria-disabled": atEnd && !(each === run && running) }));
    set(run, { "aria-label": running ? "Pause" : "Run" });
    fill(run, running ? [icon("pause"), "Pause"] : [icon("play"), "Run"]);
  });
  ctx.watch("state", (state) => show(state.position === 0, state.finished, state.running));
  return el("div", { class: "gvt-group", role: "group", "aria-label": "Cursor" }, backward, forward, more);
}

/** @param {Context} ctx */
function createCount(ctx) {
  const [position, total] = [el("b"), el("span", "gvt-muted")];
  const count = el("div", { class: "gvt-count", title: "Ops evaluated" }, position, total);
  const showTotal = whenChanged((/** @type {number | null} */ steps) => {
    fill(total, steps === null ? " so far" : ` of ${grouped(steps)}`);
    position.style.minWidth = `${grouped(steps ?? 10).length}ch`;
  });
  ctx.watch("state", (state) => {
    position.textContent = grouped(state.position);
    showTotal(state.total);
  });
  return count;
}

/** The file's name, or in its place the progress of long work. @param {Context} ctx */
function createTitle(ctx) {
  const name = el("div", "gvt-cut gvt-name");
  const [doing, bar] = [el("span", "gvt-cut"), el("progress", { max: 1 })];
  const stop = button("Stop", () => ctx.command("pause"));
  const job = el("div", "gvt-row gvt-job", doing, bar, stop);
  const about = el("div", "gvt-about", name, job);
  ctx.watch("outline", (outline) => {
    fill(name, el("b", {}, outline.name), el("span", "gvt-muted", outline.about));
    set(name, { title: `${outline.name} · ${outline.about}` });
  });
  const showJob = whenChanged((/** @type {{title: string, done: number | null} | null} */ work) => {
    set(name, { hidden: !!work });
    set(job, { hidden: !work });
    set(about, { "data-working": !!work });
    fill(doing, work?.title);
    set(bar, { value: work?.done, "aria-label": work?.title });
  });
  ctx.watch("state", (state) => showJob(state.job));
  return about;
}

/** @param {Context} ctx */
function createFunctions(ctx) {
  const onchange = () => ctx.command("function", { function: select.value });
  const select = el("select", {
    class: "gvt-input gvt-functions",
    "aria-label": "Function",
    title: "Function",
    onchange,
  });
  ctx.watch("outline", ({ functions }) => {
    fill(select, ...functions.map((/** @type {string} */ name) => el("option", { value: name }, name)));
    set(select, { hidden: functions.length < 2, disabled: ctx.recorded });
  });
  if (ctx.get("outline").functions.length > 1) ctx.watch("state", () => (select.value = ctx.get("outline").function));
  return select;
}

/** @param {Context} ctx */
function createRows(ctx) {
  const [number, name] = [el("b"), el("span", "gvt-cut")];
  const label = [el("span", "gvt-muted", "Row"), number, name, icon("down")];
  const props = { class: "gvt-button gvt-rows" };
  const choose = (/** @type {number} */ row) => ctx.command("row", { row });
  const rows = picker(ctx, label, { title: "Find a candidate", query: "candidates", props, choose });
  const show = whenChanged((/** @type {number} */ row, /** @type {string} */ id) => {
    fill(number, row);
    fill(name, id);
  });
  ctx.watch("state", (state) => show(state.row, shortId(ctx, state.rowName)));
  ctx.watch("outline", (outline) => set(rows, { hidden: outline.rows < 2 }));
  return rows;
}

/** @param {Context} ctx */
function createPrecision(ctx) {
  const titles = { declared: "Declared", fp32: "fp32", both: "Both" };
  const { element, show } = segmented("Precision", titles, (mode) => ctx.command("precision", { mode }));
  ctx.watch("state", ({ precision }) => {
    show(precision);
    set(element, { hidden: precision === "declared" && !ctx.get("outline").narrow });
  });
  return element;
}

/** @param {Context} ctx */
function createSearch(ctx) {
  const label = [icon("search"), el("span", "gvt-roomy", "Find op or value"), el("kbd", "gvt-roomy", "/")];
  const props = { class: "gvt-button gvt-search" };
  const choose = (/** @type {string} */ name) => ctx.command("select", { name, reveal: true });
  return picker(ctx, label, { title: "Find op or value", query: "search", id: "search", props, choose });
}

/** @param {Context} ctx */
export function createToolbar(ctx) {
  const live = ctx.recorded ? [] : [...chips.map((chip) => chip(ctx)), createPrecision(ctx), createBreakpoints(ctx)];
  const items = available(menu, ctx);
  const more = items.length > 0 && menuButton(ctx, icon("more"), "More", () => items);
  const last = el("div", "gvt-group", createHelp(ctx), more);
  const left = [createTransport(ctx), createCount(ctx), createTitle(ctx), createFunctions(ctx)];
  return el("div", "gvt-toolbar", left, createRows(ctx), live, createSearch(ctx), last);
}
