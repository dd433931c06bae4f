// Bar charts in the Why tab: the terms of a sum, and the waterfall from one candidate to another.
import { el, icon, link } from "../dom.js";

/** @typedef {import("../context.js").Context} Context */
/** @typedef {{title: string, name: string | null, detail: string, text: string, extent: number[]}} Bar */

/** @param {import("../dom.js").Child} title @param {HTMLElement} mark @param {string} text @param {string} [tip] */
function line(title, mark, text, tip) {
  const track = el("span", { class: "gvt-bars-track", "aria-hidden": true }, mark);
  return el("li", { title: tip }, title, track, el("span", "gvt-mono gvt-bars-amount", text));
}

/** @param {Context} ctx @param {Bar} bar */
function barLine(ctx, { title, name, detail, text, extent: [left, width] }) {
  const mark = el("span", {
    class: text.startsWith("-") ? "gvt-bars-bar gvt-bars-fall" : "gvt-bars-bar",
    style: `left:${left}%;width:${width}%`,
  });
  const select = () => ctx.command("select", { name, reveal: true });
  const label = name
    ? link(el("bdi", {}, title), select, { class: "gvt-link gvt-cut" })
    : el("span", "gvt-muted", title);
  return line(label, mark, text, detail ? `${title}: ${detail}` : title);
}

/** @param {Context} ctx @param {Bar[]} bars */
export function termBars(ctx, bars) {
  return el("ul", "gvt-bars", ...bars.map((bar) => barLine(ctx, bar)));
}

/** @param {Context} ctx @param {any} gap */
export function waterfall(ctx, { other, own, bars }) {
  const end = (/** @type {{title: string, text: string, at: number}} */ { title, text, at }) => {
    const mark = el("span", { class: "gvt-bars-end", style: `left:${at}%` }, icon("diamond"));
    return line(el("b", "gvt-cut", el("bdi", {}, title)), mark, text, title);
  };
  const lines = bars.map((/** @type {Bar} */ bar) => barLine(ctx, bar));
  return el("ul", { class: "gvt-bars", "aria-label": "Waterfall" }, end(other), lines, end(own));
}
