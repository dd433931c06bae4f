// The list of keys.
import { el } from "../dom.js";
import { popupButton } from "../popup.js";
import { available, keys } from "../registry.js";

/** @type {Record<string, string>} */
const SIGNS = { ArrowLeft: "←", ArrowRight: "→", ArrowUp: "↑", ArrowDown: "↓", Escape: "Esc", "-": "−" };

/** @param {string} key */
function caps(key) {
  const parts = key.split(/(?<=Shift)\+/);
  return parts.map((part) => el("kbd", {}, SIGNS[part] ?? (part.length === 1 ? part.toUpperCase() : part)));
}

/** @param {import("../context.js").Context} ctx */
export function createHelp(ctx) {
  const options = { title: "Keys", id: "help", props: { class: "gvt-button gvt-square" } };
  return popupButton(ctx, "?", options, () => {
    const helps = [...new Set(available(keys, ctx).map((each) => each.help))];
    const entry = (/** @type {string} */ help) => {
      const bound = keys.filter((each) => each.help === help).flatMap((each) => caps(each.key));
      return el("div", "gvt-row", el("span", "gvt-caps", bound), help);
    };
    return el("div", "gvt-keys", helps.map(entry));
  });
}

keys.push({ key: "?", order: 9, help: "Show these keys", run: (ctx) => ctx.emit("menu", "help") });
