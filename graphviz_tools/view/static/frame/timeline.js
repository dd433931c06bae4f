// The timeline: a tick for each op, a bar for each fold or layer, and marks above. A step moves two edges and no more.
import { latestOnly } from "../context.js";
import { counted, el, fill, grouped, icon, set, svg } from "../dom.js";

/** @typedef {import("../context.js").Context} Context */
/** @typedef {{start: number, length: number, title: string}} Stretch Of slots. */

const [HEIGHT, TOP, BAR] = [36, 16, 13];
const [LEAST_TICK, WIDEST_CURSOR] = [5, 40];
const LETTER = 6;
const MARK = 11;
const MARK_ORDER = ["diamond", "warning", "error", "stop"];

/** The bars and what lies between them, tick by tick if there is room. @param {any} outline @param {number} unit @returns {Stretch[]} */
function stretches(outline, unit) {
  /** @type {Stretch[]} */
  const all = [];
  let next = 0;
  for (const [start, length, group] of [...outline.bars, [outline.slots, 0, null]]) {
    if (length && length * unit < LEAST_TICK) continue;
    const size = unit < LEAST_TICK ? start - next : 1;
    for (; next < start; next += size) all.push({ start: next, length: size, title: "" });
    if (length) all.push({ start, length, title: group[1] });
    next = start + length;
  }
  return all;
}

/** The longest caption that fits. @param {Stretch} stretch @param {number} width */
function caption({ title, length }, width) {
  const choices = title ? [`${title} · ${counted(length, "op")}`, title, title.match(/\d+$/)?.[0] ?? ""] : [];
  return choices.find((text) => text.length * LETTER + 6 < width);
}

/** @param {Stretch[]} all @param {number} unit */
function bars(all, unit) {
  return all.flatMap((stretch) => {
    const [x, width] = [stretch.start * unit + 1, Math.max(stretch.length * unit - 2, 1)];
    const text = caption(stretch, width);
    const place = text && /^\d+$/.test(text) ? { x: x + width / 2, "text-anchor": "middle" } : { x: x + 5 };
    return [
      svg("rect", { x, y: TOP + 0.5, width, height: BAR - 1, rx: 2.5 }),
      text && svg("text", { ...place, y: TOP + 10 }, text),
    ];
  });
}

/** Where marks would overlap, the weightier is kept. @param {Context} ctx @param {number} unit */
function marks(ctx, unit) {
  const findings = ctx.get("findings").list.filter((/** @type {any} */ each) => each.slot !== null);
  /** @type {Record<string, number[]>} */
  const slots = { diamond: ctx.get("outline").scores, warning: [], error: [], stop: ctx.get("breaks").slots };
  for (const { severity, kind, slot } of findings) slots[kind === "nan" ? "error" : severity]?.push(slot);
  /** @type {Map<number, {name: any, slot: number}>} */
  const kept = new Map();
  for (const name of MARK_ORDER) {
    for (const slot of slots[name]) kept.set(unit < MARK ? Math.round((slot * unit) / MARK) : slot, { name, slot });
  }
  return [...kept.values()].map(({ name, slot }) => {
    const { firstChild, classList } = icon(name);
    const transform = `translate(${(slot + 0.5) * unit - 6} 2) scale(0.75)`;
    return svg("g", { class: classList.value, transform }, firstChild);
  });
}

/** The fold or layer around a slot. @param {Context} ctx @param {number} slot */
function barAt(ctx, slot) {
  return ctx.get("outline").bars.find((/** @type {number[]} */ [from, length]) => slot >= from && slot < from + length);
}

/** @param {Context} ctx @param {number} slot */
function describe(ctx, slot) {
  const [bar, { names }] = [barAt(ctx, slot), ctx.get("outline")];
  return [...new Set([`op ${grouped(slot + 1)}`, bar?.[2][1], names[slot]])].filter(Boolean).join(" · ");
}

/** @param {Context} ctx */
export function createTimeline(ctx) {
  const pending = svg("g", { class: "gvt-timeline-pending" });
  const done = svg("svg", { class: "gvt-timeline-done", height: HEIGHT });
  const lit = svg("g", { class: "gvt-timeline-lit" });
  const picture = svg("svg", { width: "100%", height: HEIGHT, "aria-hidden": true }, pending, done, lit);
  const [cursor, tip] = [el("div", "gvt-timeline-cursor"), el("div", { class: "gvt-timeline-tip", hidden: true })];
  const aria = { role: "slider", tabindex: 0, "aria-label": "Timeline", "aria-valuemin": 0 };
  const timeline = el("div", { class: "gvt-timeline", ...aria }, picture, cursor, tip);
  let width = 0;
  const unit = () => width / Math.max(ctx.get("outline").slots, 1);

  function draw() {
    const all = stretches(ctx.get("outline"), unit());
    for (const layer of [pending, done]) fill(layer, bars(all, unit()), marks(ctx, unit()));
    const lights = ctx.get("lit").map((/** @type {number[]} */ [start, length]) => {
      return svg("rect", { x: start * unit() + 1, y: TOP + BAR, width: Math.max(length * unit() - 2, 2), height: 3 });
    });
    fill(lit, lights);
    cursor.style.width = `${Math.min(Math.max(unit() - 2, 3), WIDEST_CURSOR)}px`;
    move();
  }

  function move() {
    const { slot } = ctx.get("state");
    set(done, { width: (slot + 1) * unit() });
    // On a bar it lets the caption show through.
    set(cursor, { hidden: slot < 0, "data-on-bar": Boolean(barAt(ctx, slot)) });
    cursor.style.transform = `translateX(${(slot + 0.5) * unit()}px) translateX(-50%)`;
    set(timeline, { "aria-valuenow": slot + 1, "aria-valuemax": ctx.get("outline").slots });
  }

  const seek = latestOnly((/** @type {number} */ slot) => ctx.command("slot", { slot }));
  /** @param {PointerEvent} event */
  function point(event) {
    const x = event.clientX - timeline.getBoundingClientRect().left;
    const slot = Math.max(Math.min(Math.floor(x / unit()), ctx.get("outline").slots - 1), -1);
    if (event.type === "pointerdown" && event.button === 0) timeline.setPointerCapture(event.pointerId);
    if (timeline.hasPointerCapture(event.pointerId) && slot !== ctx.get("state").slot) seek(slot);
    fill(set(tip, { hidden: slot < 0 }), describe(ctx, slot));
    tip.style.left = `${Math.max(Math.min(x - tip.offsetWidth / 2, width - tip.offsetWidth), 0)}px`;
  }

  set(timeline, { onpointerdown: point, onpointermove: point, onpointerleave: () => set(tip, { hidden: true }) });
  const observer = new ResizeObserver(([{ contentRect }]) => {
    if (!contentRect.width || contentRect.width === width) return;
    width = contentRect.width;
    draw();
  });
  observer.observe(timeline);
  ctx.onClose(() => observer.disconnect());
  for (const trait of ["outline", "findings", "breaks", "lit"]) ctx.on(trait, draw);
  ctx.watch("state", move);
  return timeline;
}
