// For a program with branches or loops: which block the cursor is in, and a slider over the turns of a loop.
import { latestOnly } from "../context.js";
import { button, el, fill, icon, set, whenChanged } from "../dom.js";

/** @param {import("../context.js").Context} ctx */
export function createBlockBar(ctx) {
  const block = () => ctx.get("state").block;
  const seek = latestOnly((/** @type {number} */ index) => ctx.command("turn", { index }));
  const oninput = () => seek(slider.valueAsNumber);
  const slider = el("input", { type: "range", min: 0, "aria-label": "Turn", oninput });
  const square = { class: "gvt-button gvt-square" };
  const earlier = button(icon("left"), () => seek(block().index - 1), { ...square, "aria-label": "Previous turn" });
  const later = button(icon("right"), () => seek(block().index + 1), { ...square, "aria-label": "Next turn" });
  const [title, turn] = [el("span", "gvt-cut"), el("b", "gvt-turn")];
  const turns = el("div", "gvt-row", earlier, slider, later, turn);
  const leave = button("Leave", () => ctx.command("goto", { name: block().owner }), {
    class: "gvt-button gvt-end",
    title: "Go to the end of this branch or loop",
  });
  const bar = el("div", "gvt-row gvt-banner", title, turns, leave);
  const show = whenChanged((/** @type {any} */ now) => {
    fill(set(title, { title: now?.title }), now?.title ?? el("span", "gvt-muted", "Outside any branch or loop"));
    set(turns, { hidden: !now?.turn });
    set(leave, { hidden: !now });
    if (!now?.turn) return;
    fill(turn, now.turn);
    set(slider, { max: now.count - 1, "aria-valuetext": now.turn });
    if (!slider.matches(":active")) slider.value = now.index;
  });
  ctx.watch("outline", (outline) => set(bar, { hidden: !outline.blocks }));
  ctx.watch("state", (state) => show(state.block));
  return bar;
}
