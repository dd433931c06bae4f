// A list of any length, of which only the rows in view exist. It moves a whole row at a time, as a spreadsheet does.
import { latestOnly } from "./context.js";
import { el } from "./dom.js";

const MOST_PIXELS = 8e6;
const SPARE_ROWS = 40;

/**
 * @template Row
 * @typedef {object} Source
 * @property {number} rowHeight
 * @property {() => number} [headerHeight]
 * @property {(start: number, count: number) => Promise<{count: number, rows: Row[]}>} fetch
 * @property {(rows: (Row | undefined)[], first: number) => void} draw A row that has not arrived yet is undefined.
 * @property {(message: string) => void} fail
 */

/** @template Row @param {import("./context.js").Context} ctx @param {HTMLElement} scroller @param {HTMLElement} content @param {Source<Row>} source */
export function createScrolling(ctx, scroller, content, source) {
  const track = el("div", "gvt-track", content);
  let held = { start: 0, count: 0, rows: /** @type {Row[]} */ ([]) };
  // Kept from events, since reading them in the middle of a repaint would lay the page out twice.
  const [size, scrolled] = [
    { width: 0, height: 0 },
    { left: 0, top: 0 },
  ];
  let version = 0;
  let isStale = true;
  let [first, fitting] = [0, 1];
  /** @type {number | null} A row to bring into view, once the list has a size. */
  let wanted = null;

  const load = latestOnly(async () => {
    const [asked, start] = [version, Math.max(first - SPARE_ROWS, 0)];
    try {
      const answer = await source.fetch(start, fitting + 2 * SPARE_ROWS);
      if (asked !== version) return;
      [held, isStale] = [{ start, ...answer }, false];
      measure();
    } catch (error) {
      source.fail(/** @type {Error} */ (error).message);
    }
  });

  const noteScroll = () => Object.assign(scrolled, { left: scroller.scrollLeft, top: scroller.scrollTop });

  /** @param {{left?: number, top?: number}} place */
  function scrollTo(place) {
    scroller.scrollTo(place);
    noteScroll();
  }

  const lastFirst = () => Math.max(held.count - fitting, 0);
  const pixelsPerRow = () => Math.min(source.rowHeight, MOST_PIXELS / (lastFirst() || 1));

  function measure() {
    const { height } = size;
    if (!height) return;
    fitting = Math.max(Math.floor((height - (source.headerHeight?.() ?? 0)) / source.rowHeight), 1);
    track.style.height = `${height + lastFirst() * pixelsPerRow()}px`;
    if (wanted !== null && wanted < held.count) {
      const isNear = wanted === first - 1 || wanted === first + fitting;
      const top = isNear ? first + Math.sign(wanted - first) : wanted - Math.floor(fitting / 2);
      if (wanted < first || wanted >= first + fitting) scrollTo({ top: Math.max(top, 0) * pixelsPerRow() });
      wanted = null;
    }
    follow();
    paint();
  }

  /** @returns {boolean} Whether other rows are in view now. */
  function follow() {
    const before = first;
    first = Math.min(Math.round(scrolled.top / pixelsPerRow()), lastFirst());
    return first !== before;
  }

  function paint() {
    const length = Math.min(fitting + 1, held.count - first);
    const rows = Array.from({ length }, (_, at) => held.rows[first + at - held.start]);
    source.draw(rows, first);
    if (isStale || rows.some((row) => row === undefined)) load();
  }

  scroller.append(track);
  scroller.addEventListener("scroll", () => {
    noteScroll();
    if (follow()) paint();
  });
  const observer = new ResizeObserver(([{ contentRect }]) => {
    Object.assign(size, { width: contentRect.width, height: contentRect.height });
    noteScroll();
    measure();
  });
  observer.observe(scroller);
  ctx.onClose(() => observer.disconnect());
  return {
    paint,
    held: () => held,
    width: () => size.width,
    /** @param {(left: number) => number} choose */
    scrollAcross(choose) {
      const left = choose(scrolled.left);
      if (size.width && left !== scrolled.left) scrollTo({ left });
    },
    /** The rows have changed. @param {{count: number, rows: Row[]}} [head] The first of them, if they are at hand. */
    renew(head) {
      version++;
      isStale = !head || Math.min(first + fitting + 1, head.count) > head.rows.length;
      if (head && !isStale) held = { start: 0, ...head };
      measure();
    },
    /** @param {number} row */
    reveal(row) {
      if (row >= first && row < first + fitting) return;
      wanted = row;
      measure();
    },
  };
}
