// The Compare tab: where the run first differs from another, the error of each op, and the remedy.
import { asker } from "../context.js";
import { breakable, button, counted, el, fill, grouped, link, segmented, set, whenChanged } from "../dom.js";
import { tabs } from "../registry.js";
import { refill } from "./fields.js";

/** @typedef {import("../context.js").Context} Context */

const NOTHING_TO_COMPARE =
  "This program has no narrow float types, so there is no other precision to compare with. Make an edit, or call " +
  "dbg.compare(other) with another trace, a dump or a torch module.";

/** @param {Context} ctx @param {{name: string | null, title: string}} value */
function opLink(ctx, { name, title }) {
  return name ? link(breakable(title), () => ctx.command("show_op", { name }), { "data-key": name }) : title;
}

/** A bar for each op. The table has the same for the keyboard. @param {Context} ctx @param {any[]} bars */
function plot(ctx, bars) {
  const bar = (/** @type {any} */ { name, title, status, level }) => {
    const onclick = () => name && ctx.command("show_op", { name });
    const element = el("span", { title: `${title}: ${status}`, "data-status": status, onclick });
    element.style.setProperty("--gvt-level", level);
    return element;
  };
  const label = "Error by op, in the order of the run, on a logarithmic scale";
  return el("div", { class: "gvt-compare-plot", role: "img", "aria-label": label, title: label }, bars.map(bar));
}

/** @param {Context} ctx @param {any} result */
function table(ctx, { header, rows }) {
  const side = (/** @type {number} */ column) => (column > 1 ? "gvt-number" : "");
  const heading = (/** @type {string} */ text, /** @type {number} */ column) => el("th", side(column), text);
  const line = (/** @type {any} */ row) =>
    el(
      "tr",
      { "data-status": row.cells[0] },
      [opLink(ctx, row), ...row.cells].map((cell, column) => el("td", side(column), cell)),
    );
  const head = el("thead", {}, el("tr", {}, header.map(heading)));
  return el("table", "gvt-list gvt-compare-table", head, el("tbody", {}, rows.map(line)));
}

/** @param {Context} ctx @param {any} remedy */
function remedySection(ctx, { summary, ops, more, recipe, tried }) {
  const attempt = button("Try it here", () => ctx.command("try_remedy"), { class: "gvt-button gvt-primary" });
  const copy = button("Copy the code", () => navigator.clipboard.writeText(recipe));
  const names = ops.map((/** @type {any} */ op) => el("span", "gvt-chip", opLink(ctx, op)));
  return el(
    "div",
    "gvt-section gvt-compare-remedy",
    el("p", {}, el("b", {}, "Remedy. "), summary),
    ops.length > 0 &&
      el(
        "div",
        "gvt-wrap",
        names,
        more > 0 && `and ${counted(more, "more op")}`,
        el("span", "gvt-wrap gvt-end", tried ? "In force here." : attempt, !!recipe && !!navigator.clipboard && copy),
      ),
    !!recipe && el("details", {}, el("summary", {}, "Code for the converter"), el("div", "gvt-code", recipe)),
  );
}

/** @param {HTMLElement} body @param {Context} ctx @param {HTMLElement} tools */
function create(body, ctx, tools) {
  let everything = false;
  let comparedRun = /** @type {unknown} */ (null);
  const choice = el("span", "gvt-row");
  const find = button("Find a remedy", () => ctx.command("remedy"), { title: "Find the ops to keep in fp32" });
  const colour = link("Colour the graph", () => ctx.command("compare"));
  fill(tools, choice, find);

  /** @param {any} result */
  function sections(result) {
    const toggle = link(everything ? "Show only what differs" : "Show all", () => {
      everything = !everything;
      update();
    });
    const remarks = [result.more > 0 && `${grouped(result.more)} more: see dbg.compare().table.`];
    return el(
      "div",
      "gvt-section",
      el("p", "gvt-compare-summary", result.summary),
      result.rows.length > 0 && [plot(ctx, result.bars), table(ctx, result)],
      [...remarks, ...result.remarks].map((text) => text && el("p", "gvt-muted gvt-compare-summary", text)),
      el("p", "gvt-wrap", result.differs && toggle, colour),
    );
  }

  /** @param {any} found */
  function draw({ choices, against, result, mayRemedy, remedy }) {
    const others = segmented("Compare with", choices, (against) => ctx.command("compare", { against }));
    others.show(against);
    const count = Object.keys(choices).length;
    fill(choice, count > 0 && el("span", "gvt-muted", "with"), count > 1 ? others.element : Object.values(choices));
    set(find, { hidden: !mayRemedy });
    const stopped = ["Not compared yet. ", link("Compare", () => ctx.command("compare"))];
    const empty = el("p", "gvt-empty", !count ? NOTHING_TO_COMPARE : ctx.get("state").job ? "Working…" : stopped);
    refill(ctx, body, remedy && remedySection(ctx, remedy), result ? sections(result) : empty);
  }

  const ask = asker(ctx, "comparison", draw, (message) => fill(body, el("p", "gvt-empty", message)));
  const refresh = whenChanged((/** @type {any[]} */ ...[all]) => ask({ everything: all }));

  function update() {
    const { run, job, compare } = ctx.get("state");
    if (run !== comparedRun && !job) {
      comparedRun = run;
      ctx.command("compare");
    }
    set(colour, { hidden: compare.coloured });
    refresh(everything, run, compare.count, !job);
  }

  function hide() {
    comparedRun = null;
    ctx.command("uncolour");
  }

  return { update, hide };
}

tabs.push({ id: "compare", place: "drawer", order: 50, title: "Compare", live: true, create });
