// The Value tab: the inspected op, its formula, operands and result, and then its cells.
import { createActions } from "../actions.js";
import { cellText } from "../cells.js";
import { breakable, el, fill, icon, link, set, svg, whenChanged } from "../dom.js";
import { tabs } from "../registry.js";
import { createTensor } from "./tensor.js";

/** @typedef {import("../context.js").Context} Context */
/** @typedef {{literal: (operand: number, label: string) => void, more: () => void}} Handlers */

const FEW_OPERANDS = 3;

/** @param {Context} ctx @param {string} name @param {string} title */
function valueLink(ctx, name, title) {
  return link(title, () => ctx.command("select", { name, reveal: true }), { class: "gvt-link gvt-cut", title: name });
}

/** With nothing evaluated or selected. @param {Context} ctx @param {any} outline */
function overview(ctx, outline) {
  const listed = (/** @type {string} */ heading, /** @type {string[][]} */ values) => {
    const line = (/** @type {string[]} */ [name, title, type]) =>
      el(
        "div",
        "gvt-operand",
        valueLink(ctx, name, title),
        el("span", { class: "gvt-mono gvt-muted gvt-cut gvt-end gvt-operand-value", title: type }, type),
      );
    return (
      values.length > 0 && el("div", "gvt-section", el("h4", "gvt-heading", heading), el("div", {}, values.map(line)))
    );
  };
  const hint = ["Press ", el("b", {}, "Step"), " to evaluate the first op, or click any box to inspect it."];
  return [
    el("div", "gvt-section", el("h3", "gvt-title", outline.name), el("p", "gvt-muted", hint)),
    listed("Inputs", outline.inputs),
    listed("Outputs", outline.outputs),
  ];
}

/** @param {Context} ctx @param {any} value @param {{title: string} | null} place */
function header(ctx, value, place) {
  const chips = value.chips.map((/** @type {string} */ chip) => el("span", "gvt-chip", chip));
  const source = place && link(place.title, () => ctx.emit("tab", "program"), { class: "gvt-link gvt-end" });
  return el(
    "div",
    "gvt-section gvt-value-header",
    el("h3", "gvt-title", value.role === "score" && icon("diamond"), breakable(value.title)),
    value.name !== value.title && el("p", "gvt-muted gvt-value-name", breakable(value.name)),
    el("div", "gvt-wrap", chips, source),
    status(ctx, value),
  );
}

/** Why there is no value, if there is none. @param {Context} ctx @param {any} value */
function status(ctx, { reached, failure, name, node }) {
  const evaluate = link("Evaluate up to it", () => ctx.command("goto", { name }));
  if (!reached) return el("p", "gvt-muted", "Not evaluated yet. ", evaluate);
  if (!failure) return null;
  const root =
    failure.root &&
    failure.root !== node &&
    el("p", "gvt-row gvt-value-cause", "Cause:", valueLink(ctx, failure.root, failure.root));
  return el("div", "gvt-callout", icon("error"), " ", failure.message, root);
}

/** @param {string[]} lines */
function formula([first, ...terms]) {
  const code = el(
    "div",
    "gvt-code gvt-value-formula",
    el("b", { title: first }, breakable(first)),
    ...terms.map((term) => el("div", { class: "gvt-muted gvt-cut", title: term }, term)),
  );
  return first ? [el("h4", "gvt-heading", "Formula"), code] : [];
}

/** @param {Context} ctx @param {any} line @param {string} inspected @param {Handlers} on */
function operand(ctx, line, inspected, on) {
  const tone = line.differs ? "gvt-warning" : "gvt-muted";
  const literal = () => link(line.title, () => on.literal(line.operand, line.label), { class: "gvt-link gvt-cut" });
  const named = () =>
    line.name === inspected ? el("b", "gvt-cut", line.title) : valueLink(ctx, line.name, line.title);
  return el(
    "div",
    "gvt-operand",
    el("span", "gvt-muted gvt-operand-label", line.label),
    line.name ? named() : line.operand !== null && literal(),
    el("span", { class: "gvt-mono gvt-cut gvt-end gvt-operand-value", title: line.text }, cellText(line.text)),
    line.note && el("span", { class: `gvt-mono gvt-operand-note ${tone}`, title: line.note }, line.note),
  );
}

/** @param {Context} ctx @param {any} value @param {string} row @param {boolean} showsAll @param {Handlers} on */
function operands(ctx, value, row, showsAll, on) {
  const all = /** @type {any[]} */ (value.lines);
  const given = all.filter((line) => !line.result);
  const isLong = given.length > FEW_OPERANDS + 1;
  const shown = isLong && !showsAll ? given.slice(0, FEW_OPERANDS) : given;
  const toggle = link(showsAll ? "Show fewer" : `Show ${given.length - shown.length} more`, on.more);
  const heading = given.length ? "Operands and result" : "Value";
  return el(
    "div",
    {},
    el("div", "gvt-operand gvt-muted gvt-operand-heading", heading, el("span", "gvt-end", row)),
    shown.map((line) => operand(ctx, line, value.name, on)),
    isLong && el("div", "gvt-operand gvt-operand-label", toggle),
    all.filter((line) => line.result).map((line) => operand(ctx, line, value.name, on)),
  );
}

/** @param {[string, string][]} facts */
function details(facts) {
  const pairs = facts.map(([key, text]) => [el("span", "gvt-muted", key), el("span", {}, text)]);
  return facts.length > 0 && el("div", "gvt-facts", pairs);
}

/** The function that the op looks up. @param {{x: number[], y: number[], ends: string[][]}} curve */
function plot({ x, y, ends }) {
  const [width, height, left, bottom] = [276, 112, 46, 16];
  const scale = (/** @type {number[]} */ values, /** @type {number} */ from, /** @type {number} */ to) => {
    const [low, high] = [Math.min(...values), Math.max(...values)];
    return values.map((each) => from + ((each - low) / (high - low || 1)) * (to - from));
  };
  const [across, up] = [scale(x, left, width - 2), scale(y, height - bottom, 4)];
  const label = `A curve over ${ends[0].join(" to ")}, with values from ${ends[1].join(" to ")}`;
  return svg(
    "svg",
    { class: "gvt-chart", viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": label },
    svg("path", { class: "gvt-chart-axis", d: `M${left} 2V${height - bottom}H${width}` }),
    svg("polyline", { class: "gvt-chart-curve", points: across.map((at, index) => `${at},${up[index]}`).join(" ") }),
    svg("text", { x: left, y: height - 3 }, ends[0][0]),
    svg("text", { x: width, y: height - 3, "text-anchor": "end" }, ends[0][1]),
    svg("text", { x: left - 4, y: height - bottom, "text-anchor": "end" }, ends[1][0]),
    svg("text", { x: left - 4, y: 11, "text-anchor": "end" }, ends[1][1]),
  );
}

/** @param {HTMLElement} body @param {Context} ctx @param {HTMLElement} tools */
function create(body, ctx, tools) {
  const [about, tensor, actions] = [el("div", "gvt-value-about"), createTensor(ctx), createActions(ctx, "value")];
  const footer = el("div", "gvt-wrap gvt-value-actions", actions.buttons);
  const follow = link("Follow cursor", () => ctx.command("select", { name: null }), { title: "Or press Esc" });
  const follows = el("span", "gvt-muted", "follows the step");
  fill(body, el("div", "gvt-value", el("div", "gvt-value-scroller", about, tensor.element), footer));
  fill(tools, follows, follow);
  let showsAll = false;
  const more = () => {
    showsAll = !showsAll;
    update();
  };
  const draw = whenChanged((/** @type {any[]} */ ...[value, place, row]) => {
    if (!value) return void fill(about, overview(ctx, ctx.get("outline")));
    const lines = operands(ctx, value, row, showsAll, { literal: tensor.showOperand, more });
    const parts = [...formula(value.formula), value.curve && plot(value.curve), lines, details(value.facts)];
    fill(about, header(ctx, value, place), el("div", "gvt-section", parts));
  });

  function update() {
    const { value, selected, source, row, position } = ctx.get("state");
    const outline = ctx.get("outline");
    set(follow, { hidden: !selected });
    set(follows, { hidden: !!selected || !position });
    set(footer, { hidden: !value || !actions.buttons.length });
    draw(
      value,
      selected ? source.selected : source.current,
      outline.rows > 1 ? `row ${row}` : "",
      showsAll,
      outline.function,
    );
    tensor.update();
    actions.update();
  }

  return { update };
}

tabs.push({ id: "value", place: "inspector", order: 10, title: "Value", create });
