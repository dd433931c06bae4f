// The recorded sub-score table: filled in up to a position, filtered and sorted.

/** @type {Record<string, (cell: number, number: number) => boolean>} */
const TESTS = {
  ">": (cell, number) => cell > number,
  "≥": (cell, number) => cell >= number,
  "<": (cell, number) => cell < number,
  "≤": (cell, number) => cell <= number,
  "=": (cell, number) => cell === number,
  "is true": (cell) => cell !== 0,
  "is false": (cell) => cell === 0,
  "is NaN": (cell) => Number.isNaN(cell),
  "is inf": (cell) => Math.abs(cell) === Infinity,
};
const FIRST_PAGE = 40;

/** @param {string} text As Python prints a float. */
const numberOf = (text) => (text === "" ? NaN : Number(text.replace("inf", "Infinity").replace("−", "-")));

/** @param {any} record */
export function createRows(record) {
  const all = /** @type {any[]} */ (record.table);
  const columns = /** @type {any[]} */ (record.traits.table.columns);
  /** @type {Map<string, any>} */
  const tables = new Map();
  const isReady = (/** @type {any} */ column, /** @type {number} */ position) =>
    column.step !== null && column.step <= position;

  /** @param {number} position @param {{sort?: any, where?: any}} arrangement */
  function order(position, { sort, where }) {
    const index = (/** @type {string} */ label) =>
      columns.findIndex((/** @type {any} */ each) => each.label === label && isReady(each, position));
    const text = where?.text?.trim().toLowerCase() ?? "";
    let kept = all.filter((row) => (row.id || String(row.row)).toLowerCase().includes(text));
    if (where?.label) kept = kept.filter(tester(where, index(where.label)));
    const by = sort ? index(sort.label) : -1;
    const key = (/** @type {any} */ row) => numberOf(row.numbers[by]) * (sort.descending ? -1 : 1);
    const last = (/** @type {any} */ row) => Number(Number.isNaN(key(row)));
    return by < 0 ? kept : kept.sort((a, b) => last(a) - last(b) || key(a) - key(b) || 0);
  }

  /** @param {{test: string, number: string}} where @param {number} column @returns {(row: any) => boolean} */
  function tester({ test, number }, column) {
    const wanted = numberOf(number.trim());
    if (!test.startsWith("is") && Number.isNaN(wanted)) throw new Error(`“${test}” needs a number to compare with.`);
    return (row) => {
      const shown = row.cells[column]?.[0];
      if (column < 0 || !row.numbers[column] || shown === "unknown") return false;
      return TESTS[test](numberOf(row.numbers[column]), wanted) || (test === "=" && numberOf(shown) === wanted);
    };
  }

  /** @param {number} position @param {{start: number, count: number, sort?: any, where?: any}} args */
  function window(position, args) {
    const kept = order(position, args);
    const filled = (/** @type {any[]} */ cells) =>
      cells.map((cell, at) => (isReady(columns[at], position) ? cell : null));
    const rows = kept.slice(args.start, args.start + args.count).map((row) => ({ ...row, cells: filled(row.cells) }));
    return { count: kept.length, rows };
  }

  /** The same object for as long as the same columns are filled. @param {number} position */
  function table(position) {
    const key = columns.map((/** @type {any} */ each) => isReady(each, position)).join();
    const header = (/** @type {any} */ each) =>
      each.step > position
        ? { ...each, ready: false, summary: "", waiting: each.role === "rank" ? "" : `at step ${each.step}` }
        : each;
    if (!tables.has(key)) {
      const first = window(position, { start: 0, count: FIRST_PAGE });
      tables.set(key, { ...record.traits.table, columns: columns.map(header), first });
    }
    return tables.get(key);
  }

  return { order, window, table };
}
