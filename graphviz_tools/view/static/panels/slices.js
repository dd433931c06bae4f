// Choosing a plane of a tensor of any rank, and a page of that plane as a table.
import { cellText } from "../cells.js";
import { button, el, fill, grouped, icon, whenChanged } from "../dom.js";

/** @typedef {ReturnType<typeof createSlice>} Slice */

/** The two axes that are shown, and a cell `at`, which fixes the other axes and picks the page. @param {() => void} changed */
export function createSlice(changed) {
  const element = el("div", "gvt-slice");
  /** @type {{shape: number[], names: string[], axes: number[], at: number[]}} */
  let slice = { shape: [], names: [], axes: [], at: [] };
  /** @type {HTMLInputElement[]} */
  let places = [];

  /** @param {number} axis @param {number} place */
  function put(axis, place) {
    slice.at[axis] = Math.max(Math.min(Math.trunc(place) || 0, slice.shape[axis] - 1), 0);
    places[axis].value = String(slice.at[axis]);
  }

  function drawFields() {
    const selects = slice.axes.map((_, side) => {
      const options = slice.names.map((name, axis) => el("option", { value: axis }, `${name} (${slice.shape[axis]})`));
      const onchange = () => {
        const axis = Number(selects[side].value);
        if (slice.axes[1 - side] === axis) slice.axes[1 - side] = slice.axes[side];
        slice.axes[side] = axis;
        showAxes();
        changed();
      };
      return el("select", { class: "gvt-input", "aria-label": side ? "Axis across" : "Axis down", onchange }, options);
    });
    const showAxes = () => selects.forEach((select, side) => (select.value = String(slice.axes[side])));
    places = slice.shape.map((size, axis) => {
      const onchange = () => {
        put(axis, places[axis].valueAsNumber);
        changed();
      };
      const label = { "aria-label": `Index on ${slice.names[axis]}`, title: `${slice.names[axis]}: 0 to ${size - 1}` };
      return el("input", { class: "gvt-input", type: "number", min: 0, max: size - 1, value: 0, ...label, onchange });
    });
    showAxes();
    const axes = selects.length > 1 && el("div", "gvt-row", "↓", selects[0], "→", selects[1]);
    fill(element, axes, el("div", "gvt-wrap", el("span", "gvt-muted", "at"), places));
  }

  const reshape = whenChanged(
    (/** @type {number[]} */ shape, /** @type {string[]} */ names, /** @type {number[]} */ plane) => {
      slice = { shape, names, axes: [...plane], at: shape.map(() => 0) };
      drawFields();
    },
  );
  const followRow = whenChanged((/** @type {any[]} */ ...[row]) => row !== null && put(0, row));

  return {
    element,
    read: () => ({ axes: [...slice.axes], at: [...slice.at] }),
    hasChoices: () => slice.shape.length > 2 || slice.shape.some((size) => size > 16),
    /** @param {{shape: number[], axes: string[], plane: number[], hasRows: boolean}} summary @param {number} row */
    fit({ shape, axes, plane, hasRows }, row) {
      reshape(shape, axes, plane);
      followRow(hasRows ? row : null, shape);
    },
    /** @param {...number} place In the plane. */
    moveTo(...place) {
      slice.axes.forEach((axis, side) => put(axis, place[side]));
      changed();
    },
  };
}

/** @param {any} page @param {0 | 1} side @param {Slice | null} slice */
function pager(page, side, slice) {
  const [name, shown, size] = [side ? "columns" : "rows", side ? page.columns : page.rows, page.shape[side]];
  if (shown.length === size) return null;
  const [first, last] = [shown[0][0], shown.at(-1)[0]];
  const turn = (/** @type {number} */ to, /** @type {"left" | "right"} */ way) => {
    const isOff = to < 0 || to >= size;
    const move = () => isOff || slice?.moveTo(...page.at.with(side, to));
    const label = `${way === "left" ? "Previous" : "Next"} ${name}`;
    return button(icon(way), move, { class: "gvt-button gvt-square", "aria-label": label, "aria-disabled": isOff });
  };
  const buttons =
    slice && el("span", "gvt-group gvt-end", turn(first - page.step[side], "left"), turn(last + 1, "right"));
  return el("div", "gvt-row gvt-muted", `${name} ${first}–${last} of ${grouped(size)}`, buttons);
}

/** @param {HTMLElement} host @param {any} page @param {Slice | null} slice Null if no other page can be had. */
export function pageOfCells(host, page, slice) {
  if (!page.cells.length) return void fill(host, el("p", "gvt-muted", "It has no cells."));
  const heading = (/** @type {[number, string]} */ [place, label], /** @type {string} */ scope) =>
    el("th", { scope, title: label && `${place}: ${label}` }, label || place);
  const line = (/** @type {string[]} */ texts, /** @type {number} */ row) => {
    const cell = (/** @type {string} */ text, /** @type {number} */ column) => {
      const isAt = page.rows[row][0] === page.at[0] && page.columns[column][0] === page.at[1];
      return el("td", { "aria-current": isAt || null }, cellText(text));
    };
    return el("tr", {}, heading(page.rows[row], "row"), texts.map(cell));
  };
  const columns = page.columns.map((/** @type {any} */ column) => heading(column, "col"));
  const head = (page.shape[1] > 1 || page.columns[0][1]) && el("thead", {}, el("tr", {}, el("th"), columns));
  const table = el("table", { "aria-label": "Cells" }, head || null, el("tbody", {}, page.cells.map(line)));
  const scroller = el("div", { class: "gvt-cells", tabindex: 0 }, table);
  const pressed = host.contains(document.activeElement) && document.activeElement?.getAttribute("aria-label");
  fill(host, page.fixed && el("p", "gvt-muted", page.fixed), scroller, pager(page, 0, slice), pager(page, 1, slice));
  /** @type {HTMLElement | null} */ (pressed ? host.querySelector(`[aria-label="${pressed}"]`) : null)?.focus();
  const at = /** @type {HTMLElement} */ (table.querySelector("[aria-current]"));
  scroller.scrollTo(at.offsetLeft + at.offsetWidth - scroller.clientWidth, at.offsetTop - scroller.clientHeight / 2);
}
