// A report's entry point: the view, with a stand-in for the kernel that answers from the page's record.
import { el, icon } from "../dom.js";
import { keys, menu } from "../registry.js";
import { render } from "../view.js";
import { createReplay } from "./replay.js";

const FORMAT = 1;

/** @param {any} record @returns {import("../context.js").Model} */
function createModel(record) {
  const { commands, queries, traits } = createReplay(record);
  /** @type {Map<string, Set<(...args: any[]) => void>>} */
  const listeners = new Map();
  const emit = (/** @type {string} */ event, /** @type {any[]} */ ...args) =>
    listeners.get(event)?.forEach((each) => each(...args));
  const theme = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  let held = { ...traits(), theme };

  /** @param {((args: any) => unknown) | undefined} handler @param {any} args */
  function attempt(handler, args) {
    try {
      return handler ? { data: handler(args) } : { error: "This report does not hold that." };
    } catch (error) {
      return { error: /** @type {Error} */ (error).message };
    }
  }

  /** @param {{view: string, id: number, command?: string, query?: string, args: any}} message */
  function answer({ view, id, command, query, args }) {
    if (query) {
      const reply = attempt(queries[query], args);
      return emit("msg:custom", {
        view,
        id,
        ...(reply.error || reply.data !== undefined ? reply : attempt(undefined, args)),
      });
    }
    const { error = "" } = attempt(commands[command ?? ""], args);
    const before = held;
    held = { ...traits(), theme };
    Object.assign(held.state, { error, ack: { view, id } });
    for (const trait in held) if (held[trait] !== before[trait]) emit(`change:${trait}`);
  }

  return {
    recorded: true,
    get: (trait) => held[trait],
    on: (event, listener) => void listeners.set(event, (listeners.get(event) ?? new Set()).add(listener)),
    off: (event, listener) => void listeners.get(event)?.delete(listener),
    send: (message) => queueMicrotask(() => answer(message)),
  };
}

/** @param {any} record */
function createRemarks({ edited, leftOut, traits }) {
  const remarks = [
    `A recorded run in ${traits.state.precision} precision. It contains input data.`,
    edited && `These values were replaced: ${edited}.`,
    `Left out: ${leftOut.join("; ")}.`,
  ];
  return el("footer", "gvt-report-remarks", icon("note"), " ", remarks.filter(Boolean).join(" "));
}

const record = JSON.parse(document.getElementById("record")?.textContent ?? "");
if (record.format !== FORMAT) throw new Error(`This page cannot read a record of format ${record.format}.`);
if (record.scenes.length > 1) {
  for (const [key, title, name] of [
    ["x", "Open every box", "open_all"],
    ["c", "Close every box", "close_within"],
  ]) {
    const run = (/** @type {import("../context.js").Context} */ ctx) => ctx.command(name);
    keys.push({ key, help: title, run });
    menu.push({ order: 5, title, run });
  }
}
render({ model: createModel(record), el: document.body });
const root = /** @type {HTMLElement} */ (document.querySelector(".gvt"));
root.append(createRemarks(record));
root.focus();
