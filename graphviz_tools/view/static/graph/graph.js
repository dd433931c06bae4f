// The graph pane.
import { el } from "../dom.js";

/** @param {HTMLElement} host @param {import("../context.js").Context} ctx */
export function createGraph(host, ctx) {
  const pane = el("div", "gvt-graph", ctx.get("scene").name);
  host.append(pane);
  return { destroy: () => pane.remove() };
}
