// Reads a record's values and labels as they stood for one candidate at one position.

/** @typedef {Map<string, [number, any][]>} History By key, each position at which it changed, and to what. */

/** Frames hold only what differs from the frame before. @param {any[]} changes */
export function wholeFrames(changes) {
  let frame = {};
  return changes.map((change) => (frame = { ...frame, ...change }));
}

/** @param {[string, number, any][]} entries @returns {History} */
function historyOf(entries) {
  /** @type {History} */
  const history = new Map();
  for (const [key, position, data] of entries) {
    if (!history.has(key)) history.set(key, []);
    history.get(key)?.push([position, data]);
  }
  return history;
}

/** @param {History} history @param {string} key @param {number} position */
function latest(history, key, position) {
  return history.get(key)?.findLast(([at]) => at <= position)?.[1];
}

/** @param {any} value */
function pending(value) {
  const lines = value.lines.map((/** @type {any} */ line) => (line.name ? { ...line, text: "–" } : line));
  return { ...value, step: null, reached: false, readable: false, failure: null, text: "–", facts: [], lines };
}

/** @param {string} name */
function leftOut(name) {
  const failure = { message: "This report does not hold its value." };
  const blank = { formula: [], lines: [], facts: [], text: "", place: null };
  return { ...blank, name, node: name, title: name, chips: ["left out"], reached: true, failure };
}

/** @param {any} record */
export function createHistory(record) {
  const rows = new Map(
    Object.entries(record.rows).map(([row, { name, values, labels }]) => [
      Number(row),
      { name, values: historyOf(values), labels: historyOf(labels) },
    ]),
  );
  const first = rows.get(record.traits.state.row)?.values ?? new Map();
  return {
    rows,
    /** @param {string} name @returns {number[]} */
    positions: (name) => (first.get(name) ?? []).map((/** @type {[number, any]} */ [position]) => position),
    /** @param {string} name @param {number} row @param {number} position */
    value(name, row, position) {
      if (!first.has(name)) return leftOut(name);
      const value = latest(first, name, position);
      if (!value) return pending(first.get(name)[0][1]);
      return { ...value, ...latest(rows.get(row)?.values ?? first, name, position) };
    },
    /** @param {number} scene @param {{id: string}[]} boxes @param {number} row @param {number} position */
    labels(scene, boxes, row, position) {
      const history = rows.get(row)?.labels ?? new Map();
      const all = boxes.map(({ id }) => [id, latest(history, `${scene} ${id}`, position)]);
      return Object.fromEntries(all.filter(([, label]) => label));
    },
  };
}
