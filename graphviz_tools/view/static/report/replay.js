// A session over a record: it answers the view's commands and queries as the kernel's session would.
import { createHistory, wholeFrames } from "./history.js";
import { createRows } from "./rows.js";

const MOST_MATCHES = 50;

/** @param {any[]} found */
const matches = (found) => ({ matches: found.slice(0, MOST_MATCHES), count: found.length });

/** @param {any} record */
export function createReplay(record) {
  const { state: recorded, outline, findings } = record.traits;
  const [history, rows] = [createHistory(record), createRows(record)];
  /** @type {any[]} */
  const frames = wholeFrames(record.frames);
  const scenes = record.scenes.map((/** @type {any} */ each) => ({
    scene: each.scene,
    frames: wholeFrames(each.frames),
    hidden: new Map(Object.entries(each.hidden)),
  }));
  const last = frames.length - 1;
  const indexOf = (/** @type {number} */ position) => frames.findLastIndex((frame) => frame.position <= position);
  let [index, scene, row, rev] = [indexOf(record.opening), 0, recorded.row, 0];
  /** @type {string | null} */
  let selected = null;
  const position = () => frames[index].position;
  const valueOf = (/** @type {string} */ name) => history.value(name, row, position());

  /** At least one frame on or back, and on until `stops`. @param {number} by @param {() => boolean} stops */
  function move(by, stops) {
    do index = Math.max(Math.min(index + by, last), 0);
    while (index > 0 && index < last && !stops());
  }

  const isFindingAt = (/** @type {string} */ kind = "") =>
    findings.list.some((/** @type {any} */ each) => each.position === position() && each.kind.includes(kind));
  /** @type {Record<string, () => boolean>} */
  const stops = {
    sub_score: () => outline.scores.includes(frames[index].slot),
    finding: () => isFindingAt(),
    nan: () => isFindingAt("nan"),
  };
  const stepper =
    (/** @type {number} */ by) =>
    ({ over = true }) =>
      move(by, () => !(over && scenes[scene].frames[index].passes));

  /** @param {string} name */
  function goto(name) {
    const known = history.positions(name);
    index = indexOf(known.find((at) => at > position()) ?? known.at(-1) ?? position());
  }

  /** @param {number} next */
  function chooseRow(next) {
    if (!history.rows.has(next)) throw new Error(`This report holds row ${next} in the table only.`);
    row = next;
  }

  /** @type {Record<string, (args: any) => unknown>} */
  const commands = {
    step: stepper(1),
    back: stepper(-1),
    step_into() {
      move(1, () => true);
      if (scenes[scene].hidden.has(frames[index].current)) scene = scenes.length - 1;
    },
    run: ({ until }) => move(1, stops[until] ?? (() => false)),
    seek: (args) => (index = indexOf(args.position ?? Infinity)),
    slot: ({ slot }) =>
      (index = Math.max(
        frames.findIndex((frame) => frame.slot >= slot),
        0,
      )),
    goto: ({ name }) => goto(name),
    turn: (args) => (index = indexOf(history.positions(frames[index].current)[args.index] ?? position())),
    row: (args) => chooseRow(args.row),
    select(args) {
      selected = args.name;
      if (args.row !== undefined) chooseRow(args.row);
    },
    show_op({ name }) {
      selected = name;
      if (!valueOf(name).reached) goto(name);
    },
    clear: () => (selected = null),
    dismiss() {},
    open_all: () => (scene = scenes.length - 1),
    close_within: () => (scene = 0),
  };

  /** @type {Record<string, (args: any) => unknown>} */
  const queries = {
    ...Object.fromEntries(Object.entries(record.answers).map(([kind, answer]) => [kind, () => answer])),
    rows: (args) => rows.window(position(), args),
    row_place(args) {
      const place = rows.order(position(), args).findIndex((each) => each.row === args.row);
      return place < 0 ? null : place;
    },
    page: ({ name, operand }) => (operand === undefined ? valueOf(name).page : undefined),
    source: ({ start, count }) => ({ count: record.listing.length, rows: record.listing.slice(start, start + count) }),
    search({ text }) {
      const words = text.toLowerCase().split(/\s+/);
      const has = (/** @type {any} */ entry) => words.every((/** @type {string} */ word) => entry.words.includes(word));
      return matches(record.search.filter(has));
    },
    candidates({ text }) {
      const all = [...history.rows].map(([key, { name }]) => ({ key, title: name, note: `row ${key}` }));
      return matches(
        all.filter((each) => `${each.title} ${each.key}`.toLowerCase().includes(text.trim().toLowerCase())),
      );
    },
  };

  function traits() {
    const [{ place, ...frame }, drawn] = [frames[index], scenes[scene]];
    const [subject, name] = [selected ?? frame.current, history.rows.get(row)?.name];
    const value = subject === null ? null : valueOf(subject);
    const graph = {
      ...drawn.frames[index],
      labels: history.labels(scene, drawn.scene.boxes, row, position()),
      allLabels: true,
      selected: selected && (drawn.hidden.get(value.node) ?? value.node),
      row: recorded.graph.row && name,
    };
    const source = { ...recorded.source, current: place, selected: selected && value.place };
    const chosen = { row, rowName: recorded.rowName && name, selected, subject, value };
    const state = { ...recorded, ...frame, ...chosen, rev: ++rev, finished: index === last, graph, source };
    return { ...record.traits, scene: drawn.scene, table: rows.table(position()), state };
  }

  return { commands, queries, traits };
}
