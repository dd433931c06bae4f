// The buttons that panels have registered for one place.
import { button, el, fill, set, whenChanged } from "./dom.js";
import { actions, available } from "./registry.js";

/** @param {import("./context.js").Context} ctx @param {"value" | "findings"} place */
export function createActions(ctx, place) {
  const entries = available(actions, ctx)
    .filter((action) => action.place === place)
    .map((action) => {
      const title = el("span", "gvt-cut");
      const hint = action.key && el("kbd", { "aria-hidden": true }, action.key.toUpperCase());
      const element = button([title, hint], () => action.run(ctx));
      const show = whenChanged((/** @type {string | null} */ text) => {
        set(element, { hidden: !text });
        fill(title, text);
      });
      return { element, update: () => show(action.title(ctx)) };
    });
  return { buttons: entries.map((each) => each.element), update: () => entries.forEach((each) => each.update()) };
}
