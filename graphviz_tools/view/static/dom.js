// Element helpers. Names come from users' files, so strings only ever become text nodes.

/** @typedef {Node | string | number | false | null | undefined} Leaf */
/** @typedef {Leaf | (Leaf | Leaf[])[]} Child */
/** @typedef {Record<string, any>} Props Attributes, and listeners as `onclick`. False and null are left out. */

/** @param {Child[]} children */
function nodes(children) {
  return children.flat(2).flatMap((child) => {
    if (child === false || child === null || child === undefined) return [];
    return [child instanceof Node ? child : String(child)];
  });
}

/** @template {Element} E @param {E} element @param {Props} props @returns {E} */
export function set(element, props) {
  for (const [key, value] of Object.entries(props)) {
    const text = key.startsWith("aria-") && typeof value === "boolean" ? String(value) : value;
    if (typeof value === "function") element.addEventListener(key.slice(2), value);
    else if (text === false || text === null || text === undefined) element.removeAttribute(key);
    else if (element.getAttribute(key) !== (text === true ? "" : String(text))) {
      element.setAttribute(key, text === true ? "" : text);
    }
  }
  return element;
}

/** Before an element goes, the focus moves out of it, so that keys do not fall through to the notebook. @param {Element} element */
function withoutFocus(element) {
  if (element.contains(document.activeElement)) {
    /** @type {HTMLElement | null} */ (element.parentElement?.closest("[tabindex]"))?.focus({ preventScroll: true });
  }
  return element;
}

/** Replaces an element's children. @template {Element} E @param {E} element @param {...Child} children @returns {E} */
export function fill(element, ...children) {
  const focused = element.firstChild && document.activeElement;
  if (focused) [...element.children].forEach(withoutFocus);
  element.replaceChildren(...nodes(children));
  if (focused instanceof HTMLElement && focused !== document.activeElement) focused.focus({ preventScroll: true });
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag @param {Props | string} [props] A string is the class. @param {...Child} children
 */
export function el(tag, props = {}, ...children) {
  return fill(set(document.createElement(tag), typeof props === "string" ? { class: props } : props), ...children);
}

/** @template {keyof SVGElementTagNameMap} K @param {K} tag @param {Props} [props] @param {...Child} children */
export function svg(tag, props = {}, ...children) {
  return fill(set(document.createElementNS("http://www.w3.org/2000/svg", tag), props), ...children);
}

/** @param {Child} label @param {(event: MouseEvent) => unknown} onclick @param {Props} [props] */
export function button(label, onclick, props = {}) {
  return el("button", { type: "button", class: "gvt-button", onclick, ...props }, label);
}

/** A button that looks like a link. @param {Child} label @param {(event: MouseEvent) => unknown} onclick @param {Props} [props] */
export function link(label, onclick, props = {}) {
  return button(label, onclick, { class: "gvt-link", ...props });
}

/** @type {WeakMap<Element, string>} */
const madeFrom = new WeakMap();

/**
 * Gives `parent` a child for each entry, and makes anew only those whose data differs from last time.
 * @param {Element} parent @param {[data: unknown, make: () => Element][]} entries
 */
export function keep(parent, entries) {
  entries.forEach(([data, make], index) => {
    const [key, old] = [JSON.stringify(data), parent.children[index]];
    if (old && madeFrom.get(old) === key) return;
    const child = make();
    madeFrom.set(child, key);
    if (old) withoutFocus(old).replaceWith(child);
    else parent.append(child);
  });
  for (const spare of [...parent.children].slice(entries.length)) withoutFocus(spare).remove();
}

/** Fields with one button, which Enter presses too. @param {string} label @param {() => unknown} submit @param {...Child} fields */
export function form(label, submit, ...fields) {
  const onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    submit();
  };
  const send = el("button", "gvt-button gvt-primary gvt-end", label);
  return el("form", { class: "gvt-wrap", onsubmit }, ...fields, send);
}

/** A name that may wrap after its underscores. @param {string} [name] */
export function breakable(name = "") {
  return name.split(/(?<=[_/])/).flatMap((part) => [part, el("wbr")]);
}

/** A number with commas between its thousands. */
export const grouped = new Intl.NumberFormat("en").format;

/** @param {number} count @param {string} noun */
export function counted(count, noun) {
  return `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/**
 * A row of buttons of which one is pressed.
 * @param {string} label @param {Record<string, string>} titles By value. @param {(value: string) => unknown} choose
 */
export function segmented(label, titles, choose) {
  const buttons = Object.entries(titles).map(([value, title]) => button(title, () => choose(value), { value }));
  return {
    element: el("div", { class: "gvt-group", role: "group", "aria-label": label }, buttons),
    /** @param {string} chosen */
    show: (chosen) => buttons.forEach((each) => set(each, { "aria-pressed": each.value === chosen })),
  };
}

/** Wraps `draw` so that it runs only when its arguments differ from the last ones. @template {any[]} A @param {(...args: A) => void} draw */
export function whenChanged(draw) {
  let last = "";
  return (/** @type {A} */ ...args) => {
    const key = JSON.stringify(args);
    if (key === last) return;
    last = key;
    draw(...args);
  };
}

const ICONS = {
  reset: "M4 3.5v9M12 3.5v9L6.5 8z",
  left: "M10 3.5 5.5 8l4.5 4.5",
  right: "M6 3.5 10.5 8 6 12.5",
  down: "M4.5 6.5 8 10l3.5-3.5",
  play: "M5 3.5v9L12.5 8z",
  next: "M10.5 4.5 14 8l-3.5 3.5L7 8zM2 5.5 4.5 8 2 10.5 4.5 8z",
  pause: "M4.5 3.5h2v9h-2zM9.5 3.5h2v9h-2z",
  search: "M7 2.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9M10.5 10.5 14 14",
  close: "M4.5 4.5l7 7M11.5 4.5l-7 7",
  more: "M3 7.5v1M8 7.5v1M13 7.5v1",
  warning: "M8 1.5 15 14H1zM7.2 6h1.6v4H7.2zM7.2 11h1.6v1.6H7.2z",
  error: "M3.5 3.5l9 9M12.5 3.5l-9 9",
  note: "M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2M8 7.5V11M8 5v.2",
  stop: "M5.2 1.5h5.6l3.7 3.7v5.6l-3.7 3.7H5.2l-3.7-3.7V5.2zM4.5 7h7v2h-7z",
  diamond: "M8 3.5 12.5 8 8 12.5 3.5 8z",
};

/** @param {keyof typeof ICONS} name The three severities of findings are icons too. */
export function icon(name) {
  const props = { class: `gvt-icon gvt-icon-${name}`, viewBox: "0 0 16 16", "aria-hidden": true };
  return svg("svg", props, svg("path", { d: ICONS[name] }));
}
