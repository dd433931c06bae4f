// One box of the picture. It is HTML, so that its text is cut to fit in any font.
import { el, fill, icon, set, svg } from "../dom.js";

/** @typedef {import("./geometry.js").Box} Box */
/** @typedef {import("./looks.js").Look} Look */

const BAR_PITCH = 4;
const BAR_HEIGHT = 10;

/** @param {Box} box */
export function createBox(box) {
  return el("div", {
    class: box.open ? "gvt-frame" : "gvt-box",
    "data-box": box.id,
    "data-kind": box.kind,
    "data-role": box.role,
    "data-lines": box.lines,
    "data-stack": !box.open && Boolean(box.count),
    style: `left:${box.x}px;top:${box.y}px;width:${box.width}px;height:${box.height}px`,
  });
}

/**
 * @param {HTMLElement} element @param {Box} box @param {Look} look
 * @param {boolean} isFar Too small to read, so it is drawn empty. @param {boolean} isLive A kernel can answer clicks.
 */
export function paintBox(element, box, look, isFar, isLive) {
  set(element, {
    "data-status": look.status,
    "data-selected": look.selected,
    "data-mark": look.mark?.[0],
    "data-lit": look.lit?.toString(),
    "data-hot": look.heat > 0,
    title: [box.name, box.type, look.label.detail, look.mark?.[1]].filter(Boolean).join("\n"),
  });
  element.style.setProperty("--gvt-heat", String(look.heat));
  if (isFar) fill(element, !box.open && el("div", "gvt-face"));
  else if (box.open) fill(element, el("div", { class: "gvt-frame-head", "data-act": "toggle" }, heading(box, look)));
  else fill(element, face(box, look), trimmings(box, look, isLive));
}

/** @param {Box} box @param {Look} look */
function face(box, look) {
  const { label } = look;
  const title = heading(box, look);
  const caption = el("span", "gvt-face-caption", box.caption);
  const type = el("span", "gvt-face-type", box.type);
  const flag =
    label.flag && el("span", { class: "gvt-face-flag", "data-tone": label.tone }, markOf(label.tone), label.flag);
  const tone = label.spoiled && label.tone;
  const value = label.strip
    ? strip(label.strip)
    : el("span", { class: "gvt-face-value", "data-tone": tone }, label.value);
  // Where a flag shares its line with the value, there is room for one of the two.
  const either = flag || value;
  const layouts = [
    [[...title, either]],
    [
      [...title, caption],
      [type, either],
    ],
    [title, [caption, flag], [type, value]],
  ];
  return el(
    "div",
    "gvt-face",
    layouts[box.lines - 1].map((line) => el("div", "gvt-face-line", line)),
  );
}

/** @param {Box} box @param {Look} look */
function heading(box, look) {
  const chevron = el("span", { class: "gvt-face-toggle", "data-act": "toggle" }, icon(box.open ? "down" : "right"));
  return [
    Boolean(box.count) && chevron,
    box.role === "sub_score" && !box.open && el("span", "gvt-face-diamond", icon("diamond")),
    el("span", { class: "gvt-face-title", "data-generic": box.generic, "aria-current": look.tag && "step" }, box.title),
    box.count && el("span", "gvt-face-count", box.count),
  ];
}

/** What stands on a box's edges. @param {Box} box @param {Look} look @param {boolean} isLive */
function trimmings(box, look, isLive) {
  const canBreak = look.breaks || (isLive && box.kind !== "input");
  const title = look.breaks ? "Remove the breakpoint (B)" : "Break here (B)";
  return [
    box.stub && el("span", "gvt-box-stub", box.stub),
    look.heat > 0 && el("span", "gvt-box-gauge"),
    look.mark && el("span", "gvt-box-mark", markOf(look.mark[0])),
    look.tag && el("span", "gvt-box-tag", look.tag),
    look.note && el("span", "gvt-box-note", look.note),
    canBreak &&
      el("span", { class: "gvt-box-break", "data-act": "break", "data-set": look.breaks, title }, icon("stop")),
  ];
}

/** @param {string | undefined} tone */
function markOf(tone) {
  return tone !== "muted" && icon(tone === "nan" || tone === "error" ? "error" : "warning");
}

/** @param {string} bars A digit for each bar's height, "n" for NaN or "i" for inf. */
function strip(bars) {
  const width = BAR_PITCH * bars.length - 1;
  const rects = [...bars].map((bar, index) => {
    const tone = { n: "nan", i: "inf" }[bar];
    const height = tone ? BAR_HEIGHT : Number(bar) + 1;
    return svg("rect", {
      x: BAR_PITCH * index,
      y: BAR_HEIGHT - height,
      width: BAR_PITCH - 1,
      height,
      "data-tone": tone,
    });
  });
  const size = { width, height: BAR_HEIGHT, viewBox: `0 0 ${width} ${BAR_HEIGHT}`, preserveAspectRatio: "none" };
  return svg("svg", { class: "gvt-face-strip", ...size }, rects);
}
