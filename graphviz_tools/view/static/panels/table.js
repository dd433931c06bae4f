// The sub-score table: a row for each candidate, filling in as the cursor passes each column's op.
import { cellText, shortId } from "../cells.js";
import { breakable, button, counted, el, fill, icon, set, whenChanged } from "../dom.js";
import { actions, keys, tabs } from "../registry.js";
import { createScrolling } from "../scrolling.js";
import { createFilter, createPinPicker, createWarning } from "./table-tools.js";

/** @typedef {import("../context.js").Context} Context */
/** @typedef {{row: number, id: string, cells: ([string, number | null, string | null] | null)[]}} Row */
/** @typedef {{label: string, descending: boolean} | null} Sort */

const ROW_HEIGHT = 22;
const [LETTER, LEAST_LETTERS, MOST_LETTERS] = [6.7, 13, 28];
/** @type {Record<string, number>} */
const FIXED_WIDTHS = { score: 112, rank: 68 };

/** For a sorted or filtered table, the row that is so many places from another. @type {WeakMap<Context, (row: number, by: number) => number | undefined>} */
const neighbours = new WeakMap();

const clamp = (/** @type {number} */ width, /** @type {number} */ least, /** @type {number} */ most) =>
  Math.round(Math.min(Math.max(width, least), most));

/** How many lines a name takes if it wraps after its underscores. @param {string} label @param {number} letters */
function lineCount(label, letters) {
  let [lines, used] = [1, 0];
  for (const { length } of label.split(/(?<=[_/])/)) {
    if (length > letters) return Infinity;
    [lines, used] = used + length > letters ? [lines + 1, length] : [lines, used + length];
  }
  return lines;
}

/** Enough for the label in three lines, whatever the cells hold, so that a step moves no column. @param {any} column */
function widthOf({ label, role, changed }) {
  let letters = LEAST_LETTERS;
  while (letters < MOST_LETTERS && lineCount(label, letters) > 3) letters++;
  const width = FIXED_WIDTHS[role] ?? Math.round(letters * LETTER + (role === "pin" ? 34 : 18));
  return changed ? Math.max(width, role === "rank" ? 104 : 156) : width;
}

/** @param {Context} ctx @param {any} column @param {Sort} sort @param {() => void} onclick */
function heading(ctx, column, sort, onclick) {
  const { label, name, role, ready, formula, changed } = column;
  const order = sort?.label === label ? (sort?.descending ? "descending" : "ascending") : null;
  const arrow = order && el("span", { "aria-hidden": true }, order === "descending" ? " ↓" : " ↑");
  const unpin = () => ctx.command("unpin", { name });
  const close = button(icon("close"), unpin, { class: "gvt-quiet", "aria-label": `Unpin ${label}` });
  const sorter = button([el("span", {}, breakable(label), arrow)], onclick, {
    class: "gvt-table-label",
    title: `Sort by ${label}`,
  });
  const note = changed ? el("span", "gvt-warning", `▲ ${changed.toLocaleString("en")} differ`) : null;
  return el(
    "th",
    { scope: "col", "aria-sort": order, "data-role": role, "data-pending": !ready },
    el(
      "div",
      "gvt-table-heading",
      el("div", "gvt-table-top", sorter, role === "pin" && !ctx.recorded && close),
      el("div", { class: "gvt-cut gvt-table-formula", title: formula }, formula.replace("\n", " where ")),
      el("div", { class: "gvt-cut", title: column.summary }, note ?? (ready ? column.summary : column.waiting)),
    ),
  );
}

/** @param {Row["cells"][0] | undefined} cell @param {any} column @param {boolean} isChosen */
function cellOf(cell, column, isChosen) {
  const [text, end, note] = cell ?? ["–", null, null];
  const hasBar = end !== null && column.zero !== null && !note;
  const extent = hasBar && `left:${Math.min(end, column.zero) * 100}%;width:${Math.abs(end - column.zero) * 100}%`;
  const isWord = ["true", "false", "–"].includes(text);
  const content = [
    extent && el("span", "gvt-table-bar", el("i", { style: extent })),
    el("span", isWord ? "gvt-cut" : "gvt-cut gvt-end", cellText(text)),
    note && el("span", "gvt-cut gvt-end gvt-table-note", note),
  ];
  const props = { "data-role": column.role, "data-changed": !!note, "aria-current": isChosen || null };
  return el(
    "td",
    { ...props, title: text.length > 10 || note ? [text, note].join(" ") : null },
    el("div", {}, content),
  );
}

/** Scrolls a column out from under the ones that stay in place. @param {HTMLElement} scroller @param {HTMLElement} head @param {number} index */
function revealColumn(scroller, head, index) {
  const [corner, ...cells] = /** @type {HTMLElement[]} */ ([...head.children]);
  if (index < 0 || cells[index].dataset.role === "score") return;
  const fixed = cells.filter((cell) => getComputedStyle(cell).position === "sticky");
  const room = scroller.clientWidth - fixed.reduce((sum, cell) => sum + cell.offsetWidth, 0);
  const { offsetLeft, offsetWidth } = cells[index];
  const least = offsetLeft + offsetWidth - room;
  scroller.scrollLeft = Math.min(Math.max(scroller.scrollLeft, least), offsetLeft - corner.offsetWidth);
}

/** @param {HTMLElement} body @param {Context} ctx @param {HTMLElement} tools */
function create(body, ctx, tools) {
  /** @type {Sort} */
  let sort = null;
  /** @type {any} */
  let shown = null;
  let headerHeight = 0;
  const [widths, head, rows, count] = [el("colgroup"), el("tr"), el("tbody", { onclick }), el("div", "gvt-cut")];
  const problem = el("caption", "gvt-empty");
  const table = el("table", "gvt-table", problem, widths, el("thead", {}, head), rows);
  const filter = createFilter(ctx, rearrange);
  const isArranged = () => !!(sort || filter.where());
  const arrangement = () => ({ sort, where: filter.where() });
  const scrolling = createScrolling(ctx, body, table, {
    rowHeight: ROW_HEIGHT,
    headerHeight: () => (headerHeight ||= head.offsetHeight),
    fetch: (start, most) => ctx.query("rows", { start, count: most, ...arrangement() }),
    draw,
    fail: (message) => fill(problem, message) && fill(rows),
  });
  const warning = createWarning(ctx);
  const cut = el("span", "gvt-muted");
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
    head.children[index + 1].querySelector("button")?.focus({ preventScroll: true });
  }

  function rearrange() {
    body.scrollTop = 0;
    renew();
  }

  function renew() {
    shown = ctx.get("table");
    const sizes = [
      clamp(
        (shown.idLength - ctx.get("outline").idPrefix) * 6.6 + 54,
        96,
        Math.min(220, ctx.root.offsetWidth / 3 || 220),
      ),
      ...shown.columns.map(widthOf),
    ];
    const corner = el("div", "gvt-table-heading", el("span", "gvt-cut", shown.idTitle), count);
    const headings = shown.columns.map((/** @type {any} */ each) => heading(ctx, each, sort, () => cycleSort(each)));
    table.style.width = `${sizes.reduce((sum, size) => sum + size)}px`;
    table.style.setProperty("--gvt-rank", `${sizes.at(-1)}px`);
    fill(widths, ...sizes.map((size) => el("col", { style: `width:${size}px` })));
    fill(head, el("th", { scope: "col" }, corner), headings);
    set(table, { "aria-label": shown.title });
    fill(cut, shown.cut);
    headerHeight = 0;
    markColumn();
    scrolling.renew(isArranged() ? undefined : shown.first);
  }

  /** @returns {number} The inspected value's column, or -1. */
  const subjectColumn = () =>
    shown.columns.findIndex((/** @type {any} */ each) => each.name === ctx.get("state").subject);

  function markColumn() {
    const chosen = subjectColumn();
    [...head.children].forEach((each, at) => set(each, { "aria-current": (at > 0 && at === chosen + 1) || null }));
  }

  /** @param {(Row | undefined)[]} inView @param {number} first */
  function draw(inView, first) {
    const [total, kept, chosen] = [shown.first.count, scrolling.held().count, subjectColumn()];
    const line = (/** @type {Row | undefined} */ row, /** @type {number} */ at) => {
      const isChosen = row?.row === ctx.get("state").row;
      const id = el(
        "div",
        { title: row?.id },
        el("span", "gvt-table-number", row?.row),
        el("span", "gvt-cut", row && shortId(ctx, row.id)),
      );
      const cells = shown.columns.map((/** @type {any} */ column, /** @type {number} */ index) =>
        cellOf(row?.cells[index], column, isChosen && index === chosen),
      );
      const props = { "data-row": row?.row, "aria-rowindex": first + at + 2, "aria-selected": isChosen };
      return el("tr", props, el("th", { scope: "row" }, id), cells);
    };
    fill(rows, inView.map(line));
    fill(count, kept === total ? counted(total, "row") : `${kept.toLocaleString("en")} of ${counted(total, "row")}`);
    fill(problem, !kept && filter.where() && "No row passes the filter.");
    set(table, { "aria-rowcount": kept + 1 });
  }

  const followColumn = whenChanged((/** @type {number} */ index) => revealColumn(body, head, index));
  const observer = new ResizeObserver(() => revealColumn(body, head, subjectColumn()));
  observer.observe(body);
  ctx.onClose(() => observer.disconnect());
  const followRow = whenChanged((/** @type {number} */ row) => {
    if (!isArranged()) return scrolling.reveal(row);
    const reveal = (/** @type {number | null} */ place) => place !== null && scrolling.reveal(place);
    ctx.query("row_place", { row, ...arrangement() }).then(reveal, () => {});
  });
  const mark = whenChanged((/** @type {number[]} */ ...[column, row]) => {
    markColumn();
    scrolling.paint();
    followColumn(column);
    followRow(row);
  });

  neighbours.set(ctx, (row, by) => {
    if (!isArranged()) return row + by;
    const order = scrolling.held().rows.map((/** @type {Row} */ each) => each.row);
    return order.includes(row) ? order[order.indexOf(row) + by] : order[0];
  });
  return {
    update() {
      if (shown !== ctx.get("table")) renew();
      mark(subjectColumn(), ctx.get("state").row);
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
