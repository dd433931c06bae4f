// The ways to move the cursor. Buttons, the menu and keys all come from here.
import { keys } from "../registry.js";

/** @typedef {import("../context.js").Context} Context */

/** @param {string} name @param {object} [args] */
const sends = (name, args) => (/** @type {Context} */ ctx) => ctx.command(name, args);

/** @param {string} title @param {string} key @param {string} hint @param {string} help @param {(ctx: Context) => unknown} run */
const move = (title, key, hint, help, run) => ({ title, key, hint, help, run });

/** @param {Context} ctx */
const runOrPause = (ctx) => ctx.command(ctx.get("state").running ? "pause" : "run");

export const MOVES = {
  step: move("Step", "ArrowRight", "→", "Step, passing over a closed box", sends("step")),
  back: move("Back", "ArrowLeft", "←", "Go back, passing over a closed box", sends("back")),
  into: move("Step into", "Shift+ArrowRight", "Shift →", "Step one op, opening its box", sends("step_into")),
  backInto: move("Back one op", "Shift+ArrowLeft", "Shift ←", "Go back one op", sends("back", { over: false })),
  run: move("Run", "r", "R", "Run to a breakpoint or the end, or pause", runOrPause),
  subScore: move("Next sub-score", "s", "S", "Run to the next sub-score", sends("run", { until: "sub_score" })),
  finding: move("Next finding", "n", "N", "Run to the next finding", sends("run", { until: "finding" })),
  nan: move("Next NaN", "Shift+n", "Shift N", "Run to the next NaN", sends("run", { until: "nan" })),
  reset: move("Reset", "Home", "Home", "Go to the start", sends("seek", { position: 0 })),
  end: move("End", "End", "End", "Go to the end, past all breakpoints", sends("seek")),
};

keys.push(
  ...Object.values(MOVES).map((each) => ({ ...each, order: -2 })),
  { key: "/", help: "Find an op or value", run: (ctx) => ctx.emit("menu", "search") },
  { key: "Escape", help: "Clear the selection", run: sends("clear") },
);
