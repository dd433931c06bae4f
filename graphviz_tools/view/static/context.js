// A view's connection to its session. Every rendered view has its own.
import { createLookahead } from "./lookahead.js";

/**
 * @typedef {object} Model What the view needs of anywidget's model. A report has a stand-in.
 * @property {(trait: string) => any} get
 * @property {(event: string, listener: (...args: any[]) => void) => void} on
 * @property {(event: string, listener: (...args: any[]) => void) => void} off
 * @property {(message: any) => void} send
 * @property {boolean} [recorded]
 */

/**
 * @typedef {object} Context
 * @property {string} id Unique to this view.
 * @property {HTMLElement} root
 * @property {boolean} recorded The view is in a report, with no kernel behind it.
 * @property {(trait: string) => any} get
 * @property {(trait: string, listener: (value: any) => void) => void} on Ends with the view.
 * @property {(trait: string, listener: (value: any) => void) => void} watch As `on`, and calls it now too.
 * @property {(name: string, args?: object) => Promise<void>} command Settles once the state shows its effect.
 * @property {() => Promise<void>} idle Settles once no long work is going on.
 * @property {(kind: string, args?: object) => Promise<any>} query Rejects with a message for the user.
 * @property {(event: string, detail?: any) => void} emit Tells other parts of this view, such as "tab" with an id.
 * @property {(event: string, listener: (detail: any) => void) => void} listen
 * @property {(cleanup: () => void) => void} onClose
 */

const BUSY_AFTER_MS = 1200;

/** @param {Model} source @param {HTMLElement} root @returns {{ctx: Context, close: () => void}} */
export function createContext(source, root) {
  const model = createLookahead(source);
  const id = `gvt${Math.random().toString(36).slice(2, 10)}`;
  const events = new EventTarget();
  /** @type {(() => void)[]} */
  const cleanups = [model.close];
  /** @type {Map<number, (reply: any) => void>} */
  const waiting = new Map();
  let sent = 0;
  let timer = 0;
  let kernel = "ready";

  /** @param {string} event @param {(...args: any[]) => void} listener */
  function subscribe(event, listener) {
    model.on(event, listener);
    cleanups.push(() => model.off(event, listener));
  }

  /** @param {string} status */
  function setKernel(status) {
    if (status !== "ready") model.retract();
    if (status !== kernel) ctx.emit("kernel", (kernel = status));
  }

  function watchForSilence() {
    clearTimeout(timer);
    root.toggleAttribute("data-waiting", waiting.size > 0);
    if (waiting.size) timer = window.setTimeout(() => setKernel("busy"), BUSY_AFTER_MS);
  }

  /** @param {object} message @returns {Promise<any>} */
  function send(message) {
    return new Promise((resolve) => {
      waiting.set(++sent, resolve);
      if (waiting.size === 1) watchForSilence();
      try {
        if (kernel === "gone") loseKernel();
        else model.send({ ...message, view: id, id: sent });
      } catch {
        loseKernel();
      }
    });
  }

  function loseKernel() {
    setKernel("gone");
    waiting.forEach((resolve) => resolve({ error: "The kernel is gone. Run the cell again." }));
    waiting.clear();
    watchForSilence();
  }

  /** @param {any} reply */
  function receive(reply) {
    if (reply?.view !== id) return;
    waiting.get(reply.id)?.(reply);
    waiting.delete(reply.id);
    setKernel("ready");
    watchForSilence();
  }

  /** @type {Context} */
  const ctx = {
    id,
    root,
    recorded: model.recorded ?? false,
    get: (trait) => model.get(trait),
    on: (trait, listener) => subscribe(`change:${trait}`, () => listener(ctx.get(trait))),
    watch(trait, listener) {
      ctx.on(trait, listener);
      listener(ctx.get(trait));
    },
    async command(name, args = {}) {
      const isNext = !waiting.size && kernel === "ready" && !Object.keys(args).length;
      const answered = send({ command: name, args });
      if (isNext && kernel === "ready") model.anticipate(name);
      await answered;
      // Long work goes on in slices, so that Pause can get in between two.
      if (ctx.get("state").running && kernel !== "gone") keepRunning();
    },
    idle: () =>
      new Promise((resolve) => {
        const check = () => {
          if (ctx.get("state").running) return;
          model.off("change:state", check);
          resolve();
        };
        subscribe("change:state", check);
        check();
      }),
    async query(kind, args = {}) {
      const reply = await send({ query: kind, args });
      if ("error" in reply) throw new Error(reply.error);
      return reply.data;
    },
    emit: (event, detail) => void events.dispatchEvent(new CustomEvent(event, { detail })),
    listen: (event, listener) => events.addEventListener(event, (e) => listener(/** @type {CustomEvent} */ (e).detail)),
    onClose: (cleanup) => void cleanups.push(cleanup),
  };
  const keepRunning = latestOnly(() => ctx.command("resume"));

  subscribe("msg:custom", receive);
  ctx.on("state", (state) => receive(state.ack));
  subscribe("comm:close", loseKernel);
  cleanups.push(() => clearTimeout(timer));
  return { ctx, close: () => cleanups.splice(0).forEach((cleanup) => cleanup()) };
}

/**
 * Wraps a request so that one is in flight at a time, and of those made meanwhile only the latest is sent.
 * @template {any[]} A @param {(...args: A) => Promise<unknown>} request @returns {(...args: A) => void}
 */
export function latestOnly(request) {
  let busy = false;
  /** @type {A | null} */
  let next = null;
  return async (...args) => {
    next = args;
    if (busy) return;
    busy = true;
    try {
      while (next) {
        const now = next;
        next = null;
        await request(...now);
      }
    } finally {
      busy = false;
    }
  };
}

/**
 * A function that asks a query, latest first, and draws the answer or the reason why there is none.
 * @param {Context} ctx @param {string} kind
 * @param {(data: any, args: any) => void} draw @param {(message: string) => void} fail
 * @returns {(args?: object) => void}
 */
export function asker(ctx, kind, draw, fail) {
  return latestOnly((args = {}) =>
    ctx.query(kind, args).then(
      (data) => draw(data, args),
      (error) => fail(error.message),
    ),
  );
}
