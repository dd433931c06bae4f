// The What if tab: the edits and their effect, then the cells that can be edited or swept. Also the toolbar's chip.
import { cellText } from "../cells.js";
import { asker } from "../context.js";
import { breakable, button, counted, el, fill, grouped, link, set, svg, whenChanged } from "../dom.js";
import { actions, chips, keys, tabs } from "../registry.js";
import { cellChooser, fieldInput, questionKey, refill, undoButton, whenNew } from "./fields.js";
import { createSweep } from "./sweep.js";

/** @typedef {import("../context.js").Context} Context */
/** @typedef {import("./fields.js").Field} Field */

const HEADING_HEIGHT = 32;

/** @param {Context} ctx */
const open = (ctx) => ctx.emit("tab", "whatif");
/** @param {Context} ctx */
const undoAll = (ctx) => link("Undo all", () => ctx.command("undo", { position: null }));

/** @param {Context} ctx */
function editList(ctx) {
  const { count, latest } = ctx.get("state").edits;
  const all = count > 1 && el("span", "gvt-end", undoAll(ctx));
  const line = (/** @type {string} */ text, /** @type {number} */ at) =>
    el(
      "li",
      "gvt-row",
      el("span", "gvt-whatif-edit", breakable(text)),
      undoButton(ctx, count - latest.length + at, text),
    );
  return [
    el("div", "gvt-row", el("h4", "gvt-heading", counted(count, "edit")), all),
    el("ul", "gvt-whatif-edits", latest.map(line)),
  ];
}

/** @param {Context} ctx @param {{changes: any[], moved: number[]}} effects */
function effectList(ctx, { changes, moved }) {
  const { finished, rowName, row } = ctx.get("state");
  const line = (/** @type {any} */ { title, was, now }) =>
    el(
      "tr",
      {},
      el("td", "gvt-whatif-title", breakable(title)),
      el("td", "gvt-number gvt-muted", was),
      el("td", "gvt-muted gvt-whatif-arrow", "→"),
      el("td", "gvt-number", el("b", {}, cellText(now))),
    );
  const showMoved = () => {
    ctx.emit("tab", "scores");
    ctx.emit("rows", { rows: moved, title: "changed rank" });
  };
  return [
    el("h4", "gvt-heading", ctx.get("outline").rows > 1 ? `Effect on ${rowName || `row ${row}`}` : "Effect"),
    changes.length > 0 && el("table", "gvt-list", el("tbody", {}, changes.map(line))),
    !finished &&
      el(
        "p",
        "gvt-muted",
        "So far. ",
        link("Run to the end", () => ctx.command("seek")),
      ),
    finished && !changes.length && el("p", "gvt-muted", "Nothing in the table changes for it."),
    moved.length > 0 &&
      el("p", "gvt-muted", `${counted(moved.length, "candidate")} changed rank. `, link("Show", showMoved)),
  ];
}

function curveIcon() {
  const props = { class: "gvt-icon", viewBox: "0 0 16 16", "aria-hidden": true };
  return svg("svg", props, svg("path", { d: "M2 2v12h12M4.5 11H8V5h5.5" }));
}

/** @param {HTMLElement} body @param {Context} ctx */
function create(body, ctx) {
  const sweep = createSweep(ctx);
  /** @type {any} */
  let shown = null;
  /** @type {string | null} Which field is swept, in a form that stays the same from row to row. */
  let swept = null;
  /** @type {Field | undefined} */
  let sweptField;

  /** @param {string} group @param {Field & {idle?: boolean}} field */
  function fieldLines(group, field) {
    const key = `${group} ${field.name} ${group === "constant" ? field.index : field.index.slice(1)}`;
    const isSwept = key === swept;
    if (isSwept) sweptField = field;
    const toggle = () => {
      swept = isSwept ? null : key;
      draw(shown);
      if (!isSwept) scrollTo(sweep.element.previousElementSibling);
    };
    const label = `Sweep ${field.title}`;
    const props = { class: "gvt-button gvt-square", title: label, "aria-label": label, "aria-pressed": isSwept };
    const idle = field.idle && { class: "gvt-muted", title: `${shown.subject.title} does not read it` };
    const line = el(
      "div",
      { class: "gvt-whatif-field", "data-idle": field.idle, "data-literal": !field.isNumber },
      el("span", idle || {}, breakable(field.title)),
      field.edit === null ? el("span") : undoButton(ctx, field.edit, `the edit of ${field.title}`),
      fieldInput(ctx, field),
      field.isNumber && button(curveIcon(), toggle, { ...props, "data-key": key }),
    );
    return [line, isSwept && sweep.element];
  }

  /** @param {string} group @param {string} title @param {Field[]} fields @param {string | false} [note] */
  function fieldSection(group, title, fields, note) {
    const lines = fields.map((field) => fieldLines(group, field));
    const heading = el("h4", "gvt-heading", breakable(title));
    return (
      fields.length > 0 &&
      el("div", "gvt-section gvt-whatif-fields", heading, lines, note && el("p", "gvt-muted", note))
    );
  }

  /** @param {any} subject */
  function subjectSection({ name, field, cell, canKeep }) {
    const keep = button("Keep this op in fp32", () => ctx.command("keep_fp32", { names: [name] }));
    return el(
      "div",
      "gvt-section gvt-whatif-fields",
      el("h4", "gvt-heading", "Inspected value"),
      cell && cellChooser(ctx, name, cell),
      field && fieldLines("value", field),
      canKeep && el("div", {}, keep),
    );
  }

  /** @param {any} found */
  function draw(found) {
    const isNewSubject = shown?.subject?.name !== found.subject?.name;
    [shown, sweptField] = [found, undefined];
    const { effects, subject, inputs, moreInputs, constants } = found;
    const { rowName } = ctx.get("state");
    const hint = el("p", "gvt-muted", "Type over a number, or sweep it. Your inputs and the program stay as they are.");
    const more = moreInputs > 0 && `Select an input to edit any of its other cells (${grouped(moreInputs)}).`;
    const ofInputs = fieldSection("input", rowName ? `Inputs of ${rowName}` : "Inputs", inputs, more);
    const ofSubject = subject && [
      subjectSection(subject),
      fieldSection("constant", `Constants of ${subject.title}`, constants),
    ];
    // A few cells of a large input are seldom what is wanted.
    const fields = more ? [ofSubject, ofInputs] : [ofInputs, ofSubject];
    const summary = el(
      "div",
      "gvt-section gvt-whatif-summary",
      effects ? [effectList(ctx, effects), editList(ctx)] : hint,
    );
    refill(ctx, scroller, fields);
    refill(ctx, footer, summary);
    sweep.follow(sweptField);
    if (isNewSubject && !sweptField) scrollTo(scroller.querySelector(".gvt-whatif-field:not([data-idle])"));
  }

  /** Brings a line near the top, and leaves the notebook where it is. @param {Element | null} line */
  function scrollTo(line) {
    const below = line ? line.getBoundingClientRect().top - scroller.getBoundingClientRect().top : 0;
    scroller.scrollTop += below - HEADING_HEIGHT;
  }

  const [scroller, footer] = [el("div", "gvt-whatif-scroller"), el("div", "gvt-whatif-footer")];
  fill(body, el("div", "gvt-whatif", scroller, footer));
  const ask = asker(ctx, "what_if", draw, (message) => refill(ctx, scroller, el("p", "gvt-empty", message)));
  const refresh = whenNew(() => ask());
  return {
    update() {
      const state = ctx.get("state");
      refresh(...questionKey(state), state.edits.count > 0 && state.position);
      sweep.update();
    },
  };
}

/** @param {Context} ctx */
function chip(ctx) {
  const count = link("", () => open(ctx), { class: "gvt-whatif-count" });
  const element = el("span", "gvt-whatif-chip", count, el("span", {}, "·"), undoAll(ctx));
  const show = whenChanged((/** @type {number} */ edits) => {
    set(element, { hidden: !edits });
    fill(count, counted(edits, "edit"));
  });
  ctx.on("state", (state) => show(state.edits.count));
  show(ctx.get("state").edits.count);
  return element;
}

tabs.push({ id: "whatif", place: "inspector", order: 30, title: "What if", live: true, create });
keys.push({ key: "e", help: "What if: edit a value", live: true, run: open });
actions.push({ place: "value", order: 20, title: () => "What if", key: "e", live: true, run: open });
chips.push(chip);
