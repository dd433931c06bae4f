// The fields of a test on cells, for breakpoints and for filtering rows.
import { el, set } from "./dom.js";

const COMPARISONS = [">", "≥", "<", "≤", "="];
const PROPERTIES = ["is true", "is false", "is NaN", "is inf"];

/** @param {Record<string, string>} [others] More choices, by value, to offer first. */
export function conditionFields(others = {}) {
  const choices = [...Object.entries(others), ...[...COMPARISONS, ...PROPERTIES].map((test) => [test, test])];
  const number = el("input", { class: "gvt-input gvt-short", "aria-label": "Number", placeholder: "number" });
  const onchange = () => set(number, { hidden: !COMPARISONS.includes(test.value) });
  const options = choices.map(([value, title]) => el("option", { value }, title));
  const test = el("select", { class: "gvt-input", "aria-label": "Test", onchange }, options);
  onchange();
  return {
    fields: [test, number],
    read: () => ({ test: test.value, number: number.hidden ? "" : number.value }),
    /** @param {{test?: string, number?: string}} condition */
    show(condition) {
      [test.value, number.value] = [condition.test ?? test.value, condition.number ?? ""];
      onchange();
    },
  };
}
