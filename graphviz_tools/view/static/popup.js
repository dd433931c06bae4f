// Things that open under a button: any form, a menu, or a list to search.
import { asker } from "./context.js";
import { button, counted, el, fill, set } from "./dom.js";

/** @typedef {import("./context.js").Context} Context */
/** @typedef {import("./dom.js").Child} Child */
/** @typedef {{key: any, title: string, note?: string}} Match */

const MARGIN = 6;

/** Under the anchor, or above it where there is much more room, and inside the view. @param {HTMLElement} popup @param {HTMLElement} anchor @param {HTMLElement} root */
function place(popup, anchor, root) {
  const [frame, at] = [root.getBoundingClientRect(), anchor.getBoundingClientRect()];
  const [above, below] = [at.top - frame.top, frame.bottom - at.bottom];
  const left = Math.min(at.left - frame.left, frame.width - popup.offsetWidth - 2 * MARGIN);
  popup.style.left = `${Math.max(left, MARGIN)}px`;
  popup.style.maxHeight = `${Math.max(above, below) - 2 * MARGIN}px`;
  if (above > below) popup.style.bottom = `${frame.bottom - at.top + 2}px`;
  else popup.style.top = `${at.bottom - frame.top + 2}px`;
}

/**
 * A button that opens a popup, which Escape or leaving it closes.
 * @param {Context} ctx @param {Child} label
 * @param {{title: string, id?: string, role?: string, props?: object}} options `ctx.emit("menu", id)` opens it too.
 * @param {(close: () => void) => Child} build
 */
export function popupButton(ctx, label, { title, id, role = "dialog", props = {} }, build) {
  /** @type {HTMLElement | null} */
  let popup = null;
  const aria = { "aria-haspopup": role, "aria-expanded": false, "aria-label": title, title };
  const anchor = button(label, () => (popup ? close() : open()), { ...aria, ...props });

  function close() {
    const closing = popup;
    popup = null;
    if (closing?.contains(document.activeElement)) (anchor.offsetParent ? anchor : ctx.root).focus();
    closing?.remove();
    set(anchor, { "aria-expanded": false });
  }

  function open() {
    close();
    const onkeydown = (/** @type {KeyboardEvent} */ event) => {
      if (event.key === "Escape") close();
      if (event.key !== "Tab") event.stopPropagation();
    };
    popup = el("div", { class: "gvt-popup", role, "aria-label": title, tabindex: -1, onkeydown }, build(close));
    ctx.root.append(popup);
    place(popup, anchor.offsetParent ? anchor : ctx.root, ctx.root);
    set(anchor, { "aria-expanded": true });
    /** @type {HTMLElement} */ (popup.querySelector("input, [role=menuitem]") ?? popup).focus({ preventScroll: true });
  }

  const closeIfOutside = (/** @type {Event} */ { target }) => {
    if (popup && target instanceof Node && !popup.contains(target) && !anchor.contains(target)) close();
  };
  for (const event of ["pointerdown", "focusin"]) {
    document.addEventListener(event, closeIfOutside, true);
    ctx.onClose(() => document.removeEventListener(event, closeIfOutside, true));
  }
  ctx.listen("menu", (wanted) => wanted === id && open());
  return anchor;
}

/** @param {KeyboardEvent} event @param {number} index @param {number} count @returns {number | null} Where an arrow leads in a list. */
function moved(event, index, count) {
  const by = { ArrowUp: -1, ArrowDown: 1 }[event.key];
  if (!by || !count) return null;
  event.preventDefault();
  return (index + by + count) % count;
}

/**
 * @param {Context} ctx @param {Child} label @param {string} title
 * @param {() => {title: string, hint?: string, run: (ctx: Context) => unknown}[]} items
 */
export function menuButton(ctx, label, title, items) {
  return popupButton(ctx, label, { title, role: "menu", props: { class: "gvt-button gvt-square" } }, (close) => {
    const buttons = items().map((item, index, all) => {
      const onkeydown = (/** @type {KeyboardEvent} */ event) =>
        buttons[moved(event, index, all.length) ?? index].focus();
      const choose = () => {
        close();
        item.run(ctx);
      };
      const hint = item.hint && el("kbd", { class: "gvt-end", "aria-hidden": true }, item.hint);
      return button([item.title, hint], choose, { class: "gvt-option", role: "menuitem", onkeydown });
    });
    return buttons;
  });
}

/**
 * A button that opens a list to search. The query gets `text`, and answers with `matches`, `count` and maybe `heading`.
 * @param {Context} ctx @param {Child} label
 * @param {{title: string, query: string, id?: string, props?: object, choose: (key: any) => unknown}} options
 */
export function picker(ctx, label, options) {
  return popupButton(ctx, label, options, (close) => {
    const id = `${ctx.id}-${options.query}`;
    /** @type {Match[]} */
    let matches = [];
    let active = 0;
    /** @type {string | null} The text that `matches` are for. */
    let answered = null;
    let isChoosing = false;
    const list = el("div", { class: "gvt-matches", id, role: "listbox", "aria-label": options.title });
    const [heading, footer] = [el("p", "gvt-popup-note"), el("p", { class: "gvt-popup-note", role: "status" })];
    const ask = asker(ctx, options.query, draw, (message) => fill(footer, message));
    const input = el("input", {
      class: "gvt-input",
      role: "combobox",
      placeholder: options.title,
      "aria-label": options.title,
      "aria-controls": id,
      "aria-expanded": true,
      oninput: () => ask({ text: input.value }),
      onkeydown,
    });

    /** @param {Match | undefined} match */
    function choose(match) {
      if (!match) return;
      close();
      options.choose(match.key);
    }

    /** @param {number} index */
    function activate(index) {
      active = index;
      [...list.children].forEach((option, at) => set(option, { "aria-selected": at === index }));
      set(input, { "aria-activedescendant": `${id}-${index}` });
      list.children[index]?.scrollIntoView({ block: "nearest" });
    }

    /** @param {KeyboardEvent} event */
    function onkeydown(event) {
      isChoosing = event.key === "Enter";
      if (isChoosing) event.preventDefault();
      if (isChoosing && answered === input.value) choose(matches[active]);
      else activate(moved(event, active, matches.length) ?? active);
    }

    /** @param {{matches: Match[], count: number, heading?: string}} found @param {{text: string}} asked */
    function draw(found, asked) {
      [matches, answered] = [found.matches, asked.text];
      const option = (/** @type {Match} */ match, /** @type {number} */ index) =>
        el(
          "div",
          {
            class: "gvt-option",
            id: `${id}-${index}`,
            role: "option",
            title: match.title,
            onclick: () => choose(match),
          },
          el("span", "gvt-cut", match.title),
          el("span", "gvt-end gvt-muted", match.note),
        );
      const more = found.count - matches.length;
      fill(heading, found.heading);
      fill(list, matches.map(option));
      fill(footer, more ? `${counted(more, "other")}: type to narrow the list.` : !found.count && "Nothing found.");
      activate(0);
      // Enter may come before the answer to what was typed.
      if (isChoosing && answered === input.value) choose(matches[0]);
    }

    ask({ text: "" });
    return el("div", "gvt-picker", input, heading, list, footer);
  });
}
