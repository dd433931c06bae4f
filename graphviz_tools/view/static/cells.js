// One cell's text, with a mark for what colour alone would otherwise say.
import { el } from "./dom.js";

/** @param {string} text As Python formatted it. */
export function cellText(text) {
  if (text === "true") return el("span", "gvt-true", el("span", "gvt-dot"), text);
  if (text === "false") return el("span", "gvt-muted", el("span", "gvt-dot"), text);
  if (text === "NaN") return el("span", "gvt-nan", "✕\u00a0", text);
  if (text === "inf" || text === "-inf") return el("span", "gvt-warning", "▲\u00a0", text);
  return ["unknown", "absent", "not computed", "–"].includes(text) ? el("span", "gvt-muted", text) : text;
}
