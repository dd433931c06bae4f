// The Formulas tab: each sub-score as one expression, with the chosen candidate's numbers if wanted.
import { cellText } from "../cells.js";
import { asker } from "../context.js";
import { breakable, button, counted, el, fill, link, set } from "../dom.js";
import { tabs } from "../registry.js";
import { refill, whenNew } from "./fields.js";

/** @typedef {import("../context.js").Context} Context */

/** A formula that may wrap between a bracket and a long name. @param {string} text */
export function code(text) {
  return text.split(/(?<=\()(?=\w{12})/).flatMap((part) => [part, el("wbr")]);
}

/** The score's terms and filters that have no column yet. @param {Context} ctx @param {{name: string, title: string}[]} pins */
export function pinOffer(ctx, pins) {
  const pin = (/** @type {{name: string}} */ { name }) => ctx.command("pin", { name });
  const offer = (/** @type {{name: string, title: string}} */ each) =>
    button(el("span", "gvt-cut", `+ ${each.title}`), () => pin(each), {
      title: each.name,
      "aria-label": `Pin ${each.title}`,
    });
  return [
    el(
      "p",
      "gvt-muted",
      "These terms of the score have no column in the table. ",
      link("Pin all", () => pins.forEach(pin)),
    ),
    el("div", "gvt-wrap gvt-formulas-pins", pins.map(offer)),
  ];
}

/** @param {Context} ctx @param {any} entry */
function entry(ctx, { name, title, lines: [first, ...terms], filled }) {
  const select = link(breakable(title), () => ctx.command("select", { name, reveal: true }), { "data-key": name });
  const where = terms.map((/** @type {string} */ term) => el("div", "gvt-muted", code(term)));
  const numbers = filled && el("div", "gvt-formulas-filled", `= ${filled[0]} = `, el("b", {}, cellText(filled[1])));
  return el("tr", {}, el("th", { scope: "row" }, select), el("td", "gvt-mono", code(first), where, numbers));
}

/** @param {HTMLElement} body @param {Context} ctx @param {HTMLElement} tools */
function create(body, ctx, tools) {
  let isFilled = false;
  const toggle = button("Fill in numbers", () => {
    isFilled = !isFilled;
    update();
  });
  if (!ctx.recorded) fill(tools, toggle);

  /** @param {{formulas: any[], pins: any[], more: number}} found */
  function draw({ formulas, pins, more }) {
    const table = el("table", "gvt-list gvt-formulas", el("tbody", {}, ...formulas.map((each) => entry(ctx, each))));
    const rest = more > 0 && el("p", "gvt-muted", `${counted(more, "more formula")}: use gt.formula.`);
    const offer = pins.length > 0 && !ctx.recorded && el("div", "gvt-section", pinOffer(ctx, pins));
    refill(ctx, body, el("div", "gvt-section", table, rest), offer);
  }

  const ask = asker(ctx, "formulas", draw, (message) => fill(body, el("p", "gvt-empty", message)));
  const refresh = whenNew(() => ask(isFilled ? { filled: true } : {}));

  function update() {
    const { run, row, position } = ctx.get("state");
    set(toggle, { "aria-pressed": isFilled });
    refresh(run, ctx.get("table").columns.length, isFilled && [row, position]);
  }

  return { update };
}

tabs.push({ id: "formulas", place: "drawer", order: 20, title: "Formulas", create });
