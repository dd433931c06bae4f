// The list of breakpoints, with a form to add one.
import { conditionFields } from "../conditions.js";
import { button, el, fill, form, icon } from "../dom.js";
import { popupButton } from "../popup.js";
import { actions, keys } from "../registry.js";

/** @typedef {import("../context.js").Context} Context */
/** @typedef {{node: string | null, where: string, when: string}} Breakpoint */

/** @param {Context} ctx @param {string} node */
export function hasBreakpoint(ctx, node) {
  return ctx.get("breaks").list.some((/** @type {Breakpoint} */ each) => each.node === node);
}

/** @param {Context} ctx */
function createForm(ctx) {
  const placeholder = "Name or op type; empty for any op";
  const target = el("input", { class: "gvt-input gvt-wide", "aria-label": "Name or op type", placeholder });
  const condition = conditionFields({ "": "always" });
  const problem = el("p", { class: "gvt-warning", role: "alert" });
  async function add() {
    await ctx.command("add_breakpoint", { target: target.value, ...condition.read() });
    fill(problem, ctx.get("state").error);
    if (ctx.get("state").error) ctx.command("dismiss");
    else target.value = "";
  }
  return form("Add", add, target, condition.fields, problem);
}

/** @param {Context} ctx */
export function createBreakpoints(ctx) {
  const [count, list] = [el("span"), el("div", "gvt-breakpoints")];
  const entry = (/** @type {Breakpoint} */ { where, when }, /** @type {number} */ index) => {
    const props = { class: "gvt-end gvt-quiet", "aria-label": `Remove the breakpoint at ${where}` };
    const remove = button(icon("close"), () => ctx.command("remove_breakpoint", { index }), props);
    const text = el("span", { class: "gvt-cut", title: `${where} ${when}` }, where, " ", el("span", "gvt-muted", when));
    return el("div", "gvt-row", icon("stop"), text, remove);
  };
  ctx.watch("breaks", (breaks) => {
    const none = el("p", "gvt-muted", "None yet. Run stops just after a breakpoint's op.");
    fill(count, breaks.list.length || null);
    fill(list, breaks.list.length ? breaks.list.map(entry) : none);
  });
  const options = { title: "Breakpoints", id: "breakpoints", props: { class: "gvt-button gvt-square" } };
  return popupButton(ctx, [icon("stop"), count], options, () =>
    el("div", "gvt-dialog", el("h4", "gvt-heading", "Breakpoints"), list, createForm(ctx)),
  );
}

/** The inspected op, if it is a step. @param {Context} ctx @returns {string | null} */
function steppable(ctx) {
  const { value } = ctx.get("state");
  return value && !["input", "constant"].includes(value.role) ? value.node : null;
}

/** @param {Context} ctx */
function toggle(ctx) {
  return steppable(ctx) && ctx.command("break", { name: steppable(ctx) });
}

/** @param {Context} ctx */
function title(ctx) {
  const node = steppable(ctx);
  return node && (hasBreakpoint(ctx, node) ? "No break" : "Break");
}

actions.push({ place: "value", order: 50, key: "B", live: true, title, run: toggle });
keys.push(
  { key: "b", help: "Set or remove a breakpoint at the inspected op", live: true, run: toggle },
  { key: "Shift+b", help: "List and add breakpoints", live: true, run: (ctx) => ctx.emit("menu", "breakpoints") },
);
