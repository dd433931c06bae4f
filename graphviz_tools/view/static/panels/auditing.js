// The audit's buttons in the Findings tab, and a chip with its outcome or the way back from a witness.
import { el, fill, link, set, whenChanged } from "../dom.js";
import { actions, chips, keys } from "../registry.js";

/** @typedef {import("../context.js").Context} Context */

/** @param {Context} ctx */
const audit = (ctx) => ctx.command("audit");

actions.push(
  { place: "findings", order: 10, title: () => "Audit", key: "a", live: true, run: audit },
  {
    place: "findings",
    order: 20,
    // Samples say little, so for them Audit searches already.
    title: (ctx) => (ctx.get("state").audit.sampled ? null : "Search for faults"),
    live: true,
    run: (ctx) => ctx.command("audit", { search: true }),
  },
);

keys.push({ key: "a", help: "Audit the precision", live: true, run: audit });

chips.push((ctx) => {
  const chip = el("span", { class: "gvt-row gvt-audit-chip", role: "status" });
  const draw = whenChanged((/** @type {{outcome: string, witness: boolean}} */ { outcome, witness }) => {
    set(chip, { hidden: !outcome, "data-witness": witness });
    const back = link("Back to your inputs", () => ctx.command("own_inputs"));
    fill(chip, witness ? ["Witness", back] : link(outcome, () => ctx.emit("tab", "findings")));
  });
  ctx.watch("state", (state) => draw(state.audit));
  return chip;
});
