// The sub-score table's elements. A step replaces only the cells that it changes, and measures nothing.
import { cellText, shortId } from "../cells.js";
import { breakable, button, el, grouped, icon, keep, set } from "../dom.js";

/** @typedef {import("../context.js").Context} Context */
/** @typedef {[text: string, barEnd: number | null, note: string | null] | null} Cell */
/** @typedef {{row: number, id: string, cells: Cell[]}} Row */
/** @typedef {{label: string, descending: boolean} | null} Sort */

export const ROW_HEIGHT = 22;
const [LINE_HEIGHT, MOST_LINES] = [14, 3];
const [LETTER, LEAST_LETTERS, MOST_LETTERS] = [6.7, 13, 28];
const [LEAST_ID_WIDTH, MOST_ID_WIDTH] = [96, 200];
/** @type {Record<string, number>} */
const FIXED_WIDTHS = { score: 112, rank: 68 };

/** How many lines a name takes if it wraps after its underscores. @param {string} label @param {number} letters */
function lineCount(label, letters) {
  let [lines, used] = [1, 0];
  for (const { length } of label.split(/(?<=[_/])/)) {
    if (length > letters) return Infinity;
    [lines, used] = used + length > letters ? [lines + 1, length] : [lines, used + length];
  }
  return lines;
}

/** Enough for the label, whatever the cells hold, so that a step moves no column. @param {any} column */
function sizeOf({ label, role, changed }) {
  let letters = LEAST_LETTERS;
  while (letters < MOST_LETTERS && lineCount(label, letters) > MOST_LINES) letters++;
  const width = FIXED_WIDTHS[role] ?? Math.round(letters * LETTER + (role === "pin" ? 34 : 18));
  const withNotes = Math.max(width, role === "rank" ? 104 : 156);
  return { width: changed ? withNotes : width, lines: Math.min(lineCount(label, letters), MOST_LINES) };
}

/** @param {Context} ctx @param {any} column @param {string | null} order @param {(column: any) => void} sortBy */
function heading(ctx, column, order, sortBy) {
  const { label, name, role, ready, formula, changed } = column;
  const arrow = order && el("span", { "aria-hidden": true }, order === "descending" ? "\u00a0↓" : "\u00a0↑");
  const unpin = () => ctx.command("unpin", { name });
  const close = button(icon("close"), unpin, { class: "gvt-quiet", "aria-label": `Unpin ${label}` });
  const props = { class: "gvt-table-label", title: `Sort by ${label}` };
  const sorter = button(el("span", {}, breakable(label), arrow), () => sortBy(column), props);
  const note = changed
    ? el("span", "gvt-warning", `▲ ${grouped(changed)} ${changed > 1 ? "differ" : "differs"}`)
    : null;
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

/** @param {Cell | undefined} cell @param {string} role @param {number | null} zero Where its bar starts. */
function cellOf(cell, role, zero) {
  const [text, end, note] = cell ?? ["–", null, null];
  const extent =
    end !== null && zero !== null && `left:${Math.min(end, zero) * 100}%;width:${Math.abs(end - zero) * 100}%`;
  const isWord = ["true", "false", "–"].includes(text);
  const content = [
    extent && !note && el("span", "gvt-table-bar", el("i", { style: extent })),
    el("span", isWord ? "gvt-table-text" : "gvt-table-text gvt-end", cellText(text)),
    note && el("span", `gvt-cut gvt-table-note ${isWord ? "gvt-end" : "gvt-table-first"}`, note),
  ];
  const title = text.length > 10 || note ? [text, note].join(" ") : null;
  return el("td", { "data-role": role, "data-changed": !!note, title }, el("div", {}, content));
}

/** @param {Context} ctx @param {Row | undefined} row */
function idCell(ctx, row) {
  const name = el("span", "gvt-cut", row && shortId(ctx, row.id));
  return el("th", { scope: "row" }, el("div", { title: row?.id }, el("span", "gvt-table-number", row?.row), name));
}

/** @param {Context} ctx @param {(column: any) => void} sortBy */
export function createGrid(ctx, sortBy) {
  const [cols, head, body, caption] = [el("colgroup"), el("tr"), el("tbody"), el("caption", "gvt-empty")];
  const [idTitle, count] = [el("span", "gvt-cut"), el("div", "gvt-cut")];
  const corner = el("th", { scope: "col" }, el("div", "gvt-table-heading", idTitle, count));
  const element = el("table", "gvt-table", caption, cols, el("thead", {}, head), body);
  /** @type {any[]} */
  let columns = [];
  /** @type {number[]} Of the ids, and then of each column. */
  let widths = [];
  let headerHeight = 0;
  const total = (/** @type {number[]} */ sizes) => sizes.reduce((sum, size) => sum + size, 0);
  return {
    element,
    head,
    count,
    caption,
    headerHeight: () => headerHeight,
    /** @param {any} table @param {Sort} sort */
    drawHeader(table, sort) {
      columns = table.columns;
      const [sizes, idWidth] = [columns.map(sizeOf), (table.idLength - ctx.get("outline").idPrefix) * LETTER + 54];
      widths = [
        Math.min(Math.max(Math.round(idWidth), LEAST_ID_WIDTH), MOST_ID_WIDTH),
        ...sizes.map((each) => each.width),
      ];
      headerHeight = (Math.max(1, ...sizes.map((each) => each.lines)) + 2) * LINE_HEIGHT + 8;
      const style = `width:${total(widths)}px;--gvt-rank:${widths.at(-1)}px;--gvt-header:${headerHeight - 1}px`;
      set(element, { style, "aria-label": table.title });
      keep(idTitle, [[table.idTitle, () => el("span", {}, table.idTitle)]]);
      keep(
        cols,
        widths.map((width) => [width, () => el("col", { style: `width:${width}px` })]),
      );
      const orderOf = (/** @type {any} */ { label }) =>
        sort && sort.label === label ? (sort.descending ? "descending" : "ascending") : null;
      /** @type {[unknown, () => Element][]} */
      const headings = columns.map((each) => [[each, orderOf(each)], () => heading(ctx, each, orderOf(each), sortBy)]);
      keep(head, [["corner", () => corner], ...headings]);
    },
    /** @param {(Row | undefined)[]} rows @param {number} first @param {number} chosenRow @param {number} chosenColumn */
    drawRows(rows, first, chosenRow, chosenColumn) {
      const mark = (/** @type {Element} */ line, /** @type {boolean} */ isChosen) =>
        [...line.children]
          .slice(1)
          .forEach((cell, at) => set(cell, { "aria-current": (isChosen && at === chosenColumn) || null }));
      keep(
        body,
        rows.map(() => ["row", () => el("tr")]),
      );
      rows.forEach((row, at) => {
        const [line, isChosen] = [body.children[at], row?.row === chosenRow];
        /** @type {[unknown, () => Element][]} */
        const cells = columns.map(({ role, zero }, index) => [
          [row?.cells[index], role, zero],
          () => cellOf(row?.cells[index], role, zero),
        ]);
        keep(line, [[[row?.row, row?.id], () => idCell(ctx, row)], ...cells]);
        set(line, { "data-row": row?.row, "aria-rowindex": first + at + 2, "aria-selected": isChosen });
        mark(line, isChosen);
      });
      mark(head, true);
    },
    /** The nearest scroll that brings a column out from under those that stay in place. @param {number} index @param {number} left @param {number} room */
    scrollFor(index, left, room) {
      const fixed = widths.slice(1).filter((_, at) => columns[at].role in FIXED_WIDTHS);
      if (index < 0 || columns[index].role in FIXED_WIDTHS) return left;
      const start = total(widths.slice(0, index + 1));
      return Math.min(Math.max(left, start + widths[index + 1] + total(fixed) - room), start - widths[0]);
    },
  };
}
