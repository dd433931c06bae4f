// The Findings tab: what is wrong or worth knowing, as far as the cursor has gone, each linked to its op.
import { createActions } from "../actions.js";
import { breakable, button, counted, el, fill, icon, link, whenChanged } from "../dom.js";
import { tabs } from "../registry.js";

/** @typedef {import("../context.js").Context} Context */

/** Those that hold at the cursor. @param {Context} ctx @returns {any[]} */
function reached(ctx) {
  return ctx.get("findings").list.filter((/** @type {any} */ each) => each.position <= ctx.get("state").position);
}

/** @param {Context} ctx @param {any} finding */
function remedies(ctx, { index, rows, witness, overrides, kind, title }) {
  async function showRows() {
    const touched = await ctx.query("finding_rows", { index });
    ctx.emit("tab", "scores");
    ctx.emit("rows", { rows: touched, title: title ? `${kind} at ${title}` : kind });
  }
  const sends = (/** @type {string} */ name) => () => ctx.command(name, { index });
  const offered = [
    rows > 0 && button(rows > 1 ? `Show the ${counted(rows, "row")}` : "Show the row", showRows),
    witness && button("Load witness", sends("witness"), { title: "Replace the inputs with ones that reproduce it" }),
    overrides && button("Apply override", sends("apply_overrides"), { title: "Edit the values that get past it" }),
  ];
  return ctx.recorded ? [] : offered.filter(Boolean);
}

/** @param {Context} ctx @param {any} finding */
function entry(ctx, finding) {
  const { severity, kind, message, node, title, source, affects } = finding;
  const op = node && ["at", link(breakable(title), () => ctx.command("show_op", { name: node }), { title: node })];
  const buttons = remedies(ctx, finding);
  return el(
    "li",
    { class: "gvt-finding", "data-severity": severity },
    icon(severity),
    el(
      "div",
      {},
      el(
        "div",
        "gvt-wrap",
        el("b", {}, severity),
        el("span", "gvt-chip", kind),
        op,
        el("span", "gvt-wrap gvt-end", buttons),
      ),
      el("p", "gvt-finding-message", message),
      !!source && el("p", "gvt-muted", `From ${source}`),
      !!affects && el("p", "gvt-muted", `Affects ${affects}`),
    ),
  );
}

/** @param {HTMLElement} body @param {Context} ctx @param {HTMLElement} tools */
function create(body, ctx, tools) {
  const actions = createActions(ctx, "findings");
  fill(tools, actions.buttons);
  const draw = whenChanged((/** @type {any[]} */ ...[findings, unlisted, finished]) => {
    const none = finished ? "No findings in this run." : "No findings so far. Ops are checked as they are evaluated.";
    const note = unlisted ? `${counted(unlisted, "more finding")}, listed by dbg.findings.` : !findings.length && none;
    const entries = findings.map((/** @type {any} */ finding) => entry(ctx, finding));
    fill(body, el("ul", "gvt-findings", entries), note && el("p", "gvt-empty", note));
  });
  return {
    update() {
      actions.update();
      draw(reached(ctx), ctx.get("findings").more, ctx.get("state").finished);
    },
  };
}

tabs.push({
  id: "findings",
  place: "drawer",
  order: 30,
  title: "Findings",
  badge: (ctx) => reached(ctx).length,
  create,
});
