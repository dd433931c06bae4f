// The Why tab: the answer first, then the formula, the values on the way, what went wrong, and what to do next.
import { cellText } from "../cells.js";
import { asker, latestOnly } from "../context.js";
import { breakable, button, counted, el, fill, grouped, icon, link, set, whenChanged } from "../dom.js";
import { picker } from "../popup.js";
import { actions, keys, tabs } from "../registry.js";
import { termBars, waterfall } from "./bars.js";
import { cellChooser, fieldInput, questionKey, refill, undoButton, whenNew } from "./fields.js";
import { code, pinOffer } from "./formulas.js";

/** @typedef {import("../context.js").Context} Context */

/** @param {...import("../dom.js").Child} children */
const section = (...children) => el("div", "gvt-section", ...children);

/** @param {Context} ctx */
function nothingYet(ctx) {
  const { value } = ctx.get("state");
  if (value?.reached) return el("p", "gvt-empty", `${value.title} has no result to explain.`);
  const [hint, action] = value
    ? [
        `${value.title} has not been evaluated. `,
        link("Evaluate up to it", () => ctx.command("goto", { name: value.name })),
      ]
    : ["Step, or click a value, to see why it is what it is. ", link("Run to the end", () => ctx.command("seek"))];
  return el("p", "gvt-empty", hint, action);
}

/** @param {Context} ctx @param {any} why */
function heading(ctx, { subject, isScore, name, cell, answer, problem }) {
  const candidate = subject[1] && el("span", "gvt-muted gvt-why-candidate", `· ${subject[1]}`);
  return [
    el("p", "gvt-why-subject", isScore && icon("diamond"), el("b", {}, breakable(subject[0])), " ", candidate),
    el("h3", { class: "gvt-title", "aria-live": "polite" }, breakable(answer)),
    problem && el("p", "gvt-callout gvt-why-problem", icon("error"), " ", problem),
    cell && cellChooser(ctx, name, cell),
  ];
}

/** @param {any} why */
function formula({ formula: [first, ...terms], filled }) {
  const lines = terms.map((/** @type {string} */ term) => el("div", "gvt-muted", code(term)));
  const props = { class: "gvt-code gvt-why-formula", tabindex: 0, role: "group", "aria-label": "Formula" };
  return [
    el("div", props, el("b", {}, code(first)), lines),
    filled && el("div", "gvt-mono gvt-why-filled", code(`= ${filled}`)),
  ];
}

/** @param {Context} ctx @param {any} why */
function way(ctx, { steps, wayTitle, precisions, sources, field }) {
  const line = (/** @type {any} */ { name, title, when, text, values, fault, skips }) => {
    const select = link(breakable(text), () => ctx.command("select", { name, reveal: true }), { class: "gvt-why-op" });
    const row = el(
      "tr",
      { class: fault && "gvt-why-fault", title },
      el("td", "gvt-muted gvt-why-when", when),
      el("td", {}, select, fault && [" ", icon("warning")]),
      values.map((/** @type {string} */ value) => el("td", "gvt-number", cellText(value))),
    );
    return skips ? [el("tr", {}, el("td", { class: "gvt-muted", colspan: 2 + values.length }, "⋮")), row] : row;
  };
  const titles = precisions.map((/** @type {string} */ precision) => el("th", "gvt-number", precision));
  const head = el("thead", {}, el("tr", {}, el("th", {}, "Step"), el("th", {}, wayTitle), titles));
  return section(
    el("table", "gvt-list gvt-why-way", head, el("tbody", {}, steps.map(line))),
    !field && el("p", "gvt-muted", sources),
  );
}

/** Where a test flips, a lane for each precision. @param {{points: string[], lanes: any[]}} strip */
function flipStrip({ points, lanes }) {
  const isDisputed = (/** @type {number} */ at) => lanes.some((lane) => lane.answers[at] !== lanes[0].answers[at]);
  const lane = (/** @type {{title: string, answers: boolean[]}} */ { title, answers }, /** @type {number} */ index) => [
    el("span", {}, title),
    ...answers.map((answer, at) =>
      el(
        "span",
        { class: "gvt-strip-part", "data-answer": String(answer), "data-wrong": !index && isDisputed(at) },
        String(answer),
      ),
    ),
  ];
  const marks = points.map((point) => el("span", "gvt-strip-point", el("span", {}, point)));
  const style = `grid-template-columns:auto repeat(${points.length + 1},minmax(0,1fr))`;
  return el("div", { class: "gvt-strip", style }, lanes.map(lane), el("span"), marks);
}

/** @param {Context} ctx @param {any} why @param {HTMLElement} strip */
function troubles(ctx, { faults, findings, differing, keep, subject }, strip) {
  if (!faults.length && !findings.length) return null;
  const callout = (/** @type {any} */ fault, /** @type {number} */ at) =>
    el(
      "div",
      "gvt-callout gvt-why-callout",
      el("b", "gvt-warning", icon("warning"), " ", breakable(fault.title)),
      el("p", {}, fault.cause),
      !at && differing.length > 0 && el("p", {}, "The result differs from fp32 in ", el("b", {}, share), "."),
      !at && strip,
    );
  const share = `${grouped(differing.length)} of ${counted(ctx.get("outline").rows, "row")}`;
  const [first] = faults;
  const go = async () => {
    await ctx.command("seek", { position: first.position });
    await ctx.command("select", { name: first.name, reveal: true });
  };
  const showRows = () => {
    ctx.emit("tab", "scores");
    ctx.emit("rows", { rows: differing, title: `${subject[0]} differs from fp32` });
  };
  const buttons = [
    first?.position > 0 && button(`Go to step ${first.position}`, go),
    differing.length > 1 && button(`Show the ${counted(differing.length, "row")}`, showRows),
    keep.length > 0 &&
      button("Keep in fp32", () => ctx.command("keep_fp32", { names: keep }), { title: keep.join(", ") }),
  ];
  const notes = findings.map((/** @type {string} */ message) => el("p", "gvt-callout", icon("warning"), " ", message));
  return section(faults.map(callout), notes, el("div", "gvt-wrap", buttons));
}

/** The terms of the value, or with another candidate the gap between the two. @param {Context} ctx @param {any} why @param {HTMLElement} other */
function shares(ctx, { terms, rivals, gap }, other) {
  const choose = (/** @type {number | null} */ row) => ctx.command("versus", { row });
  const rival = (/** @type {any} */ { row, title }) => {
    const isChosen = Boolean(gap) && ctx.get("state").question.versus === row;
    return button(title, () => choose(isChosen ? null : row), { "aria-pressed": isChosen, "data-key": title });
  };
  const chooser =
    rivals && el("div", "gvt-wrap gvt-why-rivals", el("span", "gvt-muted", "Against"), rivals.map(rival), other);
  if (gap) {
    const back = link("Show its terms", () => choose(null));
    return section(chooser, el("p", {}, breakable(gap.answer), ". ", terms && back), waterfall(ctx, gap));
  }
  return (
    (terms || chooser) && section(terms && [el("h4", "gvt-heading", terms.title), termBars(ctx, terms.bars)], chooser)
  );
}

/** @param {Context} ctx @param {any} why */
function tryAnother(ctx, { field, result }) {
  if (!field) return null;
  const undo = field.edit !== null && undoButton(ctx, field.edit, `the edit of ${field.title}`);
  const outcome = el("span", "gvt-mono", cellText(result));
  return section(
    el("p", "gvt-muted", "It depends only on ", breakable(field.title), ". What if that is"),
    el("div", "gvt-row", fieldInput(ctx, field), el("span", "gvt-muted", "gives"), outcome, undo),
  );
}

/** @param {HTMLElement} body @param {Context} ctx @param {HTMLElement} tools */
function create(body, ctx, tools) {
  let text = "";
  let isOpen = false;
  const copy = link("Copy as text", () => navigator.clipboard.writeText(text));
  const [strip, lighting] = [el("div"), el("p", "gvt-muted gvt-why-lighting")];
  const choose = (/** @type {number} */ row) => ctx.command("versus", { row });
  const other = picker(ctx, "Other…", { title: "Compare with a candidate", query: "candidates", choose });
  const light = latestOnly((/** @type {boolean} */ on) => ctx.command("light", { on }));
  const askStrip = asker(
    ctx,
    "strip",
    (found) => fill(strip, found && flipStrip(found)),
    () => fill(strip),
  );
  const ask = asker(ctx, "why", draw, (message) => refill(ctx, body, el("p", "gvt-empty", message)));
  const showLighting = whenChanged((/** @type {boolean} */ isLit) => {
    const [words, toggle] = isLit
      ? ["Its path is lit in the graph. ", "Show all"]
      : ["", "Light its path in the graph"];
    refill(
      ctx,
      lighting,
      words,
      link(toggle, () => light(!isLit), { "data-key": "light" }),
    );
  });
  fill(tools, set(copy, { hidden: true }));

  /** @param {any} why */
  function draw(why) {
    text = why?.text ?? "";
    set(copy, { hidden: !text || !navigator.clipboard });
    if (!why) return refill(ctx, body, nothingYet(ctx));
    if (!why.steps) return refill(ctx, body, section(heading(ctx, why), formula(why)));
    fill(strip);
    if (why.faults.length && why.field) askStrip();
    const pins = why.pins.length > 0 && section(pinOffer(ctx, why.pins));
    const [trouble, sum] = [troubles(ctx, why, strip), shares(ctx, why, other)];
    // For a score the terms say more than the formula does, so they come first.
    const parts =
      why.terms && why.rivals
        ? [section(heading(ctx, why)), trouble, sum, pins, section(formula(why)), way(ctx, why)]
        : [section(heading(ctx, why), formula(why)), way(ctx, why), trouble, sum, pins];
    refill(ctx, body, el("div", "gvt-why", parts, tryAnother(ctx, why), section(lighting)));
  }

  const refresh = whenNew(() => ask());
  const relight = whenNew(() => {
    const { selected, question } = ctx.get("state");
    if (selected || question.lit) light(true);
  });
  return {
    update() {
      const state = ctx.get("state");
      if (!isOpen) light(true);
      isOpen = true;
      relight(...questionKey(state));
      refresh(...questionKey(state), state.question.versus, ctx.get("table").columns.length);
      showLighting(state.question.lit);
    },
    hide() {
      isOpen = false;
      light(false);
    },
  };
}

/** @param {Context} ctx */
const open = (ctx) => ctx.emit("tab", "why");

tabs.push({ id: "why", place: "inspector", order: 20, title: "Why", live: true, create });
keys.push({ key: "w", help: "Why is this value what it is?", live: true, run: open });
actions.push({ place: "value", order: 10, title: () => "Why", key: "w", live: true, run: open });
