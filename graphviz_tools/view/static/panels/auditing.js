// The audit's buttons in the Findings tab, and the way back from a witness.
import { button, set } from "../dom.js";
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
  const props = { class: "gvt-button gvt-audit-chip", title: "Go back to your own inputs" };
  const chip = button("Leave witness", () => ctx.command("own_inputs"), props);
  ctx.watch("state", (state) => set(chip, { hidden: !state.audit.witness }));
  return chip;
});
