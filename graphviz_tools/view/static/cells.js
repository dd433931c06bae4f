// The text of ids and cells. A cell has a mark for what colour alone would otherwise say.
import { el } from "./dom.js";

/** A candidate's id without the path that all share. @param {import("./context.js").Context} ctx @param {string} id */
export function shortId(ctx, id) {
  const shared = ctx.get("outline").idPrefix;
  return shared && id ? `…${id.slice(shared)}` : id;
}

/** @param {string} text As Python formatted it. */
export function cellText(text) {
  if (text === "true") return el("span", "gvt-true", el("span", "gvt-dot"), text);
  if (text === "false") return el("span", "gvt-muted", el("span", "gvt-dot"), text);
  if (text === "NaN") return el("span", "gvt-nan", "✕\u00a0", text);
  if (text === "inf" || text === "-inf") return el("span", "gvt-warning", "▲\u00a0", text);
  return ["unknown", "absent", "not computed", "–"].includes(text) ? el("span", "gvt-muted", text) : text;
}
