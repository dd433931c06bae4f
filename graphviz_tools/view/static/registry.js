// What panels add to the view. A panel's file registers itself, and panels/index.js imports it.

/** @typedef {import("./context.js").Context} Context */

/**
 * @typedef {object} Panel
 * @property {() => void} update Called when its tab comes into view, and at each new state while it is in view.
 * @property {() => void} [hide]
 */

/**
 * @typedef {object} Tab
 * @property {string} id `ctx.emit("tab", id)` shows it.
 * @property {"inspector" | "drawer"} place
 * @property {number} order
 * @property {string | ((ctx: Context) => string)} title
 * @property {(ctx: Context) => number} [badge]
 * @property {boolean} [live] It needs a kernel, so a report leaves it out.
 * @property {(body: HTMLElement, ctx: Context, tools: HTMLElement) => Panel} create `tools` lies at the end of the tab bar.
 */

/**
 * @typedef {object} Key
 * @property {string} key As in KeyboardEvent.key, letters in lower case, with "Shift+" before a letter or a named key.
 * @property {string} help Keys with the same help share a line.
 * @property {number} [order] In the list of keys.
 * @property {boolean} [live]
 * @property {(ctx: Context) => unknown} run While the key is held, it is not run again until its promise settles.
 */

/**
 * @typedef {object} Action A button under the inspected value, or at the top of the findings.
 * @property {"value" | "findings"} place
 * @property {number} order
 * @property {(ctx: Context) => string | null} title Null hides it.
 * @property {string} [key] A hint; register the key itself too.
 * @property {boolean} [live]
 * @property {(ctx: Context) => unknown} run
 */

/** @typedef {(ctx: Context) => HTMLElement} Chip Builds a toolbar element that keeps itself up to date. Not in reports. */

/** @typedef {{order: number, title: string, live?: boolean, run: (ctx: Context) => unknown}} MenuItem In the toolbar's last menu. */

export const menu = /** @type {MenuItem[]} */ ([]);
export const tabs = /** @type {Tab[]} */ ([]);
export const keys = /** @type {Key[]} */ ([]);
export const actions = /** @type {Action[]} */ ([]);
export const chips = /** @type {Chip[]} */ ([]);

/** The entries that work in this view, in order. @template {{live?: boolean, order?: number}} T @param {T[]} entries @param {Context} ctx */
export function available(entries, ctx) {
  return entries.filter((each) => !(each.live && ctx.recorded)).sort((a, b) => (a.order ?? 0) - (b.order ?? 0));
}
