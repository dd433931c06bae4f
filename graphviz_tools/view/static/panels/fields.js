// What the Why and What if tabs share: inputs for cells, and redrawing without losing what is being typed.
import { button, el, fill, icon, whenChanged } from "../dom.js";

/** @typedef {import("../context.js").Context} Context */
/** @typedef {{name: string, index: number[], title: string, text: string, edit: number | null, isNumber: boolean}} Field */

let isRedrawing = false;

/**
 * As `fill`, but the focus goes to the new element with the same `data-key`, along with any text not yet sent.
 * @param {Context} ctx @param {HTMLElement} element @param {...import("../dom.js").Child} children
 */
export function refill(ctx, element, ...children) {
  const focused = /** @type {HTMLElement | null} */ (document.activeElement);
  const hadFocus = focused && focused !== element && element.contains(focused);
  isRedrawing = true;
  fill(element, ...children);
  isRedrawing = false;
  if (!hadFocus) return;
  const keyed = [...element.querySelectorAll("[data-key]")].map((each) => /** @type {HTMLElement} */ (each));
  const next = focused.isConnected ? focused : keyed.find((each) => each.dataset.key === focused.dataset.key);
  (next ?? ctx.root).focus({ preventScroll: true });
  if (next instanceof HTMLInputElement && focused instanceof HTMLInputElement) {
    if (focused.value !== focused.defaultValue) next.value = focused.value;
    next.setSelectionRange(focused.selectionStart, focused.selectionEnd);
  }
}

/** An input that sends its text on Enter or when it is left. @param {string} label @param {string} text @param {(text: string) => unknown} send */
export function typedInput(label, text, send) {
  const props = { class: "gvt-input gvt-mono gvt-field", value: text, "aria-label": label, "data-key": label };
  const input = el("input", { ...props, spellcheck: "false", onkeydown, onblur: commit });

  function commit() {
    if (isRedrawing || input.value === input.defaultValue) return;
    input.defaultValue = input.value;
    send(input.value);
  }

  /** @param {KeyboardEvent} event */
  function onkeydown({ key }) {
    if (key === "Enter") commit();
    if (key === "Escape") input.value = input.defaultValue;
  }

  return input;
}

/** @param {Context} ctx @param {Field} field */
export function fieldInput(ctx, { name, index, title, text, edit }) {
  const input = typedInput(title, text, (typed) => ctx.command("edit", { name, index, text: typed }));
  input.placeholder = "unknown";
  input.dataset.key = `${title} ${name} ${index}`;
  input.classList.toggle("gvt-field-edited", edit !== null);
  return input;
}

/** @param {Context} ctx @param {number} position @param {string} what */
export function undoButton(ctx, position, what) {
  const props = { class: "gvt-quiet", "aria-label": `Undo ${what}`, title: "Undo" };
  return button(icon("close"), () => ctx.command("undo", { position }), props);
}

/** Chooses another cell of a value that has many. @param {Context} ctx @param {string} name @param {number[]} index */
export function cellChooser(ctx, name, index) {
  const input = typedInput("Cell", index.join(", "), (text) => ctx.command("choose_cell", { name, text }));
  return el("label", "gvt-row gvt-muted", "Cell", input);
}

/** Wraps `run` so that it runs only for a new key. @param {() => unknown} run @returns {(...key: unknown[]) => void} */
export function whenNew(run) {
  return whenChanged(() => run());
}

/** Changes whenever the cell that the tabs are about may have. @param {any} state */
export function questionKey({ subject, row, run, value, question, finished }) {
  return [subject, row, run, value?.step, question.cell, finished];
}
