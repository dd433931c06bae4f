// The sub-score table: a row for each candidate, filling in as the cursor passes each column's op.
import { counted, el, fill, grouped, set, whenChanged } from "../dom.js";
import { actions, keys, tabs } from "../registry.js";
import { createScrolling } from "../scrolling.js";
import { createGrid, ROW_HEIGHT } from "./table-grid.js";
import { createFilter, createPinPicker, createWarning } from "./table-tools.js";

/** @typedef {import("../context.js").Context} Context */
/** @typedef {import("./table-grid.js").Row} Row */

/** The row that is so many places from another, in the table's order. @type {WeakMap<Context, (row: number, by: number) => number | undefined>} */
const neighbours = new WeakMap();

/** @param {HTMLElement} body @param {Context} ctx @param {HTMLElement} tools */
function create(body, ctx, tools) {
  /** @type {import("./table-grid.js").Sort} */
  let sort = null;
  /** @type {any} */
  let shown = null;
  const [grid, filter, warning] = [createGrid(ctx, cycleSort), createFilter(ctx, rearrange), createWarning(ctx)];
  const cut = el("span", "gvt-muted");
  const isArranged = () => !!(sort || filter.where());
  const arrangement = () => ({ sort, where: filter.where() });
  const scrolling = createScrolling(ctx, body, set(grid.element, { onclick }), {
    rowHeight: ROW_HEIGHT,
    headerHeight: grid.headerHeight,
    fetch: (start, most) => ctx.query("rows", { start, count: most, ...arrangement() }),
    draw,
    fail(message) {
      grid.drawRows([], 0, -1, -1);
      fill(grid.caption, message);
    },
  });
  fill(tools, warning.element, cut, !ctx.recorded && createPinPicker(ctx), filter.element);

  /** @param {MouseEvent} event */
  function onclick(event) {
    const cell = /** @type {HTMLTableCellElement | null} */ (/** @type {Element} */ (event.target).closest("td, th"));
    const row = cell?.parentElement?.dataset.row;
    if (!cell || row === undefined) return;
    const column = shown.columns[cell.cellIndex - 1];
    if (cell.hasAttribute("aria-current")) ctx.emit("tab", "why");
    ctx.command(column ? "select" : "row", { row: Number(row), ...(column && { name: column.name, reveal: true }) });
  }

  /** Most first, then least first, then as given. A rank starts with the least. @param {any} column */
  function cycleSort({ label, role }) {
    const first = role !== "rank";
    if (sort?.label !== label) sort = { label, descending: first };
    else sort = sort?.descending === first ? { label, descending: !first } : null;
    rearrange();
    const index = shown.columns.findIndex((/** @type {any} */ each) => each.label === label);
    grid.head.children[index + 1].querySelector("button")?.focus({ preventScroll: true });
  }

  function rearrange() {
    body.scrollTop = 0;
    renew();
  }

  function renew() {
    shown = ctx.get("table");
    grid.drawHeader(shown, sort);
    fill(cut, shown.cut);
    scrolling.renew(isArranged() ? undefined : shown.first);
  }

  /** @returns {number} The inspected value's column, or -1. */
  const subjectColumn = () =>
    shown.columns.findIndex((/** @type {any} */ each) => each.name === ctx.get("state").subject);
  const showCount = whenChanged((/** @type {number} */ kept, /** @type {number} */ total) =>
    fill(grid.count, kept === total ? counted(total, "row") : `${grouped(kept)} of ${counted(total, "row")}`),
  );
  const followColumn = whenChanged((/** @type {number} */ index, /** @type {number} */ room) =>
    scrolling.scrollAcross((left) => grid.scrollFor(index, left, room)),
  );

  /** @param {(Row | undefined)[]} inView @param {number} first */
  function draw(inView, first) {
    const kept = scrolling.held().count;
    followColumn(subjectColumn(), scrolling.width());
    grid.drawRows(inView, first, ctx.get("state").row, subjectColumn());
    showCount(kept, shown.first.count);
    fill(grid.caption, !kept && filter.where() && "No row passes the filter.");
    set(grid.element, { "aria-rowcount": kept + 1 });
  }

  const followRow = whenChanged((/** @type {number} */ row) => {
    if (!isArranged()) return scrolling.reveal(row);
    const reveal = (/** @type {number | null} */ place) => place !== null && scrolling.reveal(place);
    ctx.query("row_place", { row, ...arrangement() }).then(reveal, () => {});
  });
  const repaint = whenChanged(/** @type {(column: number, row: number) => void} */ (scrolling.paint));

  neighbours.set(ctx, (row, by) => {
    if (!isArranged()) return row + by;
    const order = scrolling.held().rows.map((/** @type {Row} */ each) => each.row);
    return order.includes(row) ? order[order.indexOf(row) + by] : order[0];
  });
  return {
    update() {
      if (shown !== ctx.get("table")) renew();
      repaint(subjectColumn(), ctx.get("state").row);
      followRow(ctx.get("state").row);
      warning.update();
    },
  };
}

/** @param {number} by */
const moveRow = (by) => (/** @type {Context} */ ctx) => {
  const { row } = ctx.get("state");
  const next = neighbours.has(ctx) ? neighbours.get(ctx)?.(row, by) : row + by;
  return next !== undefined && next >= 0 && next < ctx.get("outline").rows && ctx.command("row", { row: next });
};

/** @param {Context} ctx */
function togglePin(ctx) {
  const { value } = ctx.get("state");
  return value?.pinnable && ctx.command(value.pinned ? "unpin" : "pin", { name: value.name });
}

/** @param {Context} ctx */
function pinTitle(ctx) {
  const { value } = ctx.get("state");
  return value?.pinnable ? (value.pinned ? "Unpin" : "Pin") : null;
}

tabs.push({
  id: "scores",
  place: "drawer",
  order: 10,
  title: (ctx) => ctx.get("table").title,
  badge: (ctx) => ctx.get("table").badge,
  create,
});
actions.push({ place: "value", order: 60, key: "P", live: true, title: pinTitle, run: togglePin });
keys.push(
  { key: "ArrowUp", order: -1, help: "Choose the previous or next row", run: moveRow(-1) },
  { key: "ArrowDown", order: -1, help: "Choose the previous or next row", run: moveRow(1) },
  { key: "p", help: "Pin the inspected value to the table, or unpin it", live: true, run: togglePin },
);
