// Runs the registered keys, and keeps the notebook's own shortcuts out of the view.
import { available, keys } from "./registry.js";

/** @param {KeyboardEvent} event */
function nameOf({ key, shiftKey }) {
  const isSymbol = key.length === 1 && key.toLowerCase() === key.toUpperCase();
  return (shiftKey && !isSymbol ? "Shift+" : "") + (key.length === 1 ? key.toLowerCase() : key);
}

/** @param {import("./context.js").Context} ctx */
export function listenToKeys(ctx) {
  const { root } = ctx;
  const bound = new Map(available(keys, ctx).map((each) => [each.key, each]));
  let unanswered = 0;
  root.addEventListener("pointerdown", () => root.removeAttribute("data-tabbing"));
  root.addEventListener("keydown", async (event) => {
    const name = nameOf(event);
    if (name === "Shift+Enter" || event.ctrlKey || event.metaKey || event.altKey) return;
    event.stopPropagation();
    if (event.key === "Tab") root.setAttribute("data-tabbing", "");
    const target = /** @type {Element} */ (event.target);
    const isTaken =
      target.matches("input, select, textarea") || (name === "Enter" && target.matches("button, summary"));
    const key = bound.get(name);
    if (!key || isTaken || event.defaultPrevented) return;
    event.preventDefault();
    if (event.repeat && unanswered) return;
    unanswered++;
    try {
      await key.run(ctx);
    } finally {
      unanswered--;
    }
  });
}
