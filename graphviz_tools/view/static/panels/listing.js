// The Program tab: the text, with the current and the selected statement marked.
import { el, fill, icon, set, whenChanged } from "../dom.js";
import { hasBreakpoint } from "../frame/breakpoints.js";
import { tabs } from "../registry.js";
import { createScrolling } from "../scrolling.js";

/** @typedef {import("../context.js").Context} Context */
/** @typedef {{number: number | null, start: number, text: string, node: string | null, constant: boolean}} Line */

const LINE_HEIGHT = 19;

/** @param {Line} line @param {number[] | undefined} span The current statement's offsets. */
function marked({ start, text }, span) {
  const [from, to] = (span ?? [0, 0]).map((offset) => Math.max(offset - start, 0));
  return from < Math.min(to, text.length)
    ? [text.slice(0, from), el("mark", {}, text.slice(from, to)), text.slice(to)]
    : text;
}

/** @param {Context} ctx @param {Line | undefined} line @param {number} row */
function lineOf(ctx, line, row) {
  if (!line) return el("div", "gvt-listing-line");
  const { current, selected } = ctx.get("state").source;
  const { node } = line;
  const canBreak = node && !line.constant && !ctx.recorded;
  const toggle = canBreak && {
    title: "Set or remove a breakpoint",
    onclick: () => ctx.command("break", { name: node }),
  };
  const select = () => node && getSelection()?.isCollapsed && ctx.command("select", { name: node, reveal: true });
  const isCurrent = current?.row === row;
  return el(
    "div",
    {
      class: "gvt-listing-line",
      "aria-current": isCurrent || null,
      "data-selected": selected?.row === row,
      "data-constant": line.constant,
    },
    el(
      "span",
      { class: "gvt-listing-gutter", ...toggle },
      node && hasBreakpoint(ctx, node) && icon("stop"),
      el("span", "gvt-end", line.number),
      isCurrent ? icon("play") : el("span", "gvt-icon"),
    ),
    el("span", { class: "gvt-listing-text", onclick: select }, marked(line, current?.span)),
  );
}

/** @param {HTMLElement} body @param {Context} ctx @param {HTMLElement} tools */
function create(body, ctx, tools) {
  const lines = el("div", "gvt-listing");
  set(body, { tabindex: 0 });
  const scrolling = createScrolling(ctx, body, lines, {
    rowHeight: LINE_HEIGHT,
    fetch: (start, count) => ctx.query("source", { start, count }),
    draw: (/** @type {(Line | undefined)[]} */ inView, first) =>
      fill(lines, ...inView.map((line, at) => lineOf(ctx, line, first + at))),
    fail: (message) => fill(lines, el("p", "gvt-empty", message)),
  });
  const open = whenChanged((/** @type {any[]} */ ...[generated]) => {
    fill(tools, generated && el("span", "gvt-muted", "Generated listing"));
    scrolling.renew();
  });
  const follow = whenChanged((/** @type {number | undefined} */ row) => row !== undefined && scrolling.reveal(row));
  return {
    update() {
      const { current, selected, generated } = ctx.get("state").source;
      open(generated, ctx.get("outline").function);
      follow((selected ?? current)?.row);
      scrolling.paint();
    },
  };
}

tabs.push({ id: "program", place: "drawer", order: 40, title: "Program", create });
