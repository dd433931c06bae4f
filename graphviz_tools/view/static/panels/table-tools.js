// What lies above the sub-score table: a warning about the file, pins, and the filter.
import { conditionFields } from "../conditions.js";
import { button, el, fill, form, icon, set, whenChanged } from "../dom.js";
import { picker, popupButton } from "../popup.js";

/** @typedef {import("../context.js").Context} Context */
/** @typedef {{text?: string, label?: string, test?: string, number?: string, rows?: number[]}} Where */

/** The worst finding that holds before any step, such as that the file is cut off. @param {Context} ctx */
export function createWarning(ctx) {
  const text = el("span", "gvt-cut");
  const props = { class: "gvt-row gvt-quiet gvt-table-warning" };
  const element = button([icon("warning"), text], () => ctx.emit("tab", "findings"), props);
  const show = whenChanged((/** @type {string | null} */ message) => {
    set(element, { hidden: !message, title: message, "aria-label": "See the findings" });
    fill(text, message);
  });
  return { element, update: () => show(ctx.get("findings").notice) };
}

/** @param {Context} ctx */
export function createPinPicker(ctx) {
  const choose = (/** @type {string} */ name) => ctx.command("pin", { name });
  const options = { title: "Pin a value", query: "pinnable", props: { class: "gvt-table-tool" }, choose };
  return picker(ctx, ["Pin", icon("down")], options);
}

/** @param {Context} ctx @param {Where} where @param {(where: Where | null, title?: string) => void} apply */
function filterForm(ctx, where, apply) {
  const columns = ctx.get("table").columns;
  const placeholder = "Id contains";
  const text = el("input", { class: "gvt-input gvt-wide", "aria-label": placeholder, placeholder, value: where.text });
  const options = columns.map((/** @type {any} */ { label }) => el("option", { value: label }, label));
  const onchange = () => set(tests, { hidden: !column.value });
  const props = { class: "gvt-input gvt-wide", "aria-label": "Column", onchange };
  const column = el("select", props, el("option", { value: "" }, "No test on a column"), options);
  const condition = conditionFields(
    columns.some((/** @type {any} */ each) => each.changed) ? { differs: "differs" } : {},
  );
  const tests = el("div", "gvt-row", condition.fields);
  column.value = where.label ?? "";
  condition.show(where);
  onchange();

  function submit() {
    const tested = column.value ? { label: column.value, ...condition.read() } : null;
    const parts = [text.value && `“${text.value}”`, tested && Object.values(tested).join(" ").trim()].filter(Boolean);
    apply(parts.length ? { text: text.value, ...tested } : null, parts.join(", "));
  }

  return el(
    "div",
    "gvt-dialog",
    el("h4", "gvt-heading", "Show the rows where"),
    form("Filter", submit, text, column, tests),
  );
}

/** @param {Context} ctx @param {() => void} changed */
export function createFilter(ctx, changed) {
  /** @type {Where | null} */
  let where = null;
  const label = el("span", "gvt-cut", "All rows");
  const clear = button(icon("close"), () => apply(null), {
    class: "gvt-quiet",
    "aria-label": "Show all rows",
    hidden: true,
  });

  /** @param {Where | null} next @param {string} [title] */
  function apply(next, title) {
    where = next;
    fill(label, next ? title : "All rows");
    set(opener, { "aria-pressed": !!next }).focus({ preventScroll: true });
    set(clear, { hidden: !next });
    changed();
  }

  const options = { title: "Filter rows", props: { class: "gvt-table-tool" } };
  const opener = popupButton(ctx, [label, icon("down")], options, (close) =>
    filterForm(ctx, where ?? {}, (next, title) => {
      close();
      apply(next, title);
    }),
  );
  ctx.listen("rows", ({ rows, title }) => apply({ rows }, title));
  return { element: el("div", "gvt-row gvt-table-filter", opener, clear), where: () => where };
}
