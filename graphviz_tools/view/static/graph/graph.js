// The graph pane: joins the picture, the camera, the minimap and the bar to the session.
import { asker } from "../context.js";
import { el, set } from "../dom.js";
import { keys, menu } from "../registry.js";
import { findAnchor } from "./anchor.js";
import { createBar } from "./bar.js";
import { Camera } from "./camera.js";
import { fitFonts } from "./fonts.js";
import { listenToGestures } from "./gestures.js";
import { readLooks } from "./looks.js";
import { createMinimap } from "./minimap.js";
import { createPicture } from "./picture.js";

/** @typedef {import("./geometry.js").Box} Box */
/** @typedef {import("./geometry.js").Scene} Scene */

const ZOOM_STEP = 1.25;
const HEADING = { width: 120, height: 26 };

/** @type {[key: string, action: string, help: string, live?: boolean][]} */
const KEYS = [
  ["j", "next", "Select the next box"],
  ["k", "previous", "Select the previous box"],
  ["Enter", "toggle", "Open or close a box"],
  ["x", "expand", "Open every box", true],
  ["c", "collapse", "Close every box", true],
  ["o", "feeds", "Draw only what feeds the value", true],
  ["f", "fit", "Fit the graph"],
  ["+", "in", "Zoom in"],
  ["-", "out", "Zoom out"],
];
keys.push(...KEYS.map(([key, action, help, live]) => ({ key, help, live, run: emitter(action) })));
menu.push(
  { order: 5, title: "Open every box", live: true, run: emitter("expand") },
  { order: 6, title: "Close every box", live: true, run: emitter("collapse") },
);

/** @param {string} action @returns {(ctx: import("../context.js").Context) => void} */
function emitter(action) {
  return (ctx) => ctx.emit("graph", action);
}

/** @param {HTMLElement} host @param {import("../context.js").Context} ctx */
export function createGraph(host, ctx) {
  /** Until the user moves the picture, it is framed afresh when the pane's size changes. */
  let isMoved = false;
  function onGesture() {
    isMoved = true;
    picture.glide();
  }
  const camera = new Camera(onMove);
  const picture = createPicture(camera, !ctx.recorded);
  const minimap = createMinimap(camera, onGesture);
  const bar = createBar(ctx);
  const viewport = el("div", { class: "gvt-viewport", onclick, ondblclick }, picture.element);
  const pane = el("div", { class: "gvt-graph", role: "group", "aria-label": "Graph" });
  pane.append(bar.element, viewport, minimap.element);
  host.append(pane);

  /** @type {Scene} */
  let scene = ctx.get("scene");
  let { graph: paint, position, selected } = ctx.get("state");
  /** @type {Map<string, import("./looks.js").Label>} */
  let labels = new Map();
  /** @type {Box | undefined} The box that was asked to open or close. */
  let toggled;
  let looks = readLooks(paint, labels);

  const askLabels = asker(
    ctx,
    "labels",
    (found, { boxes }) => {
      if (found.epoch !== paint.epoch) return;
      const given = new Map(Object.entries(found.labels));
      for (const id of boxes) if (given.has(id)) labels.set(id, given.get(id));
      picture.paint(looks);
    },
    () => {},
  );

  function repaint() {
    picture.paint(looks);
    if (paint.allLabels) return;
    const lacking = picture.readable().filter((box) => looks.status(box) === "done" && !labels.has(box.id));
    if (lacking.length) askLabels({ boxes: lacking.map((box) => box.id) });
  }

  function onMove() {
    if (picture.move()) repaint();
    minimap.move();
  }

  const subject = () => picture.box(paint.selected ?? paint.current);

  function begin() {
    if (!camera.width) return;
    minimap.load(scene);
    camera.begin(subject() ?? scene.boxes[0]);
    minimap.paint(looks);
  }

  function load() {
    picture.load(scene);
    camera.picture = scene;
    set(pane, { "data-downward": scene.downward });
  }

  /** @param {Scene} next */
  function changeScene(next) {
    const isSame = next.name === scene.name && next.focus === scene.focus;
    const anchor = isSame && camera.width > 0 && findAnchor(scene, next, toggled ?? camera.view());
    toggled = undefined;
    scene = next;
    load();
    isMoved = Boolean(anchor);
    if (!anchor) return begin();
    minimap.load(scene);
    camera.pan(anchor.right * camera.scale, anchor.down * camera.scale);
    camera.show({ ...anchor.box, ...HEADING }, 0);
  }

  function update() {
    const [state, before] = [ctx.get("state"), paint];
    paint = state.graph;
    if (paint.epoch !== before.epoch || paint.allLabels) labels = new Map();
    for (const [id, label] of Object.entries(paint.labels)) labels.set(id, label);
    looks = readLooks(paint, labels);
    if (ctx.get("scene") !== scene) changeScene(ctx.get("scene"));
    const isChosen = state.selected !== selected || paint.reveals !== before.reveals;
    const hasStepped = state.position !== position;
    ({ position, selected } = state);
    const followed = hasStepped
      ? position
        ? picture.box(paint.current)
        : scene.boxes[0]
      : isChosen && picture.box(paint.selected);
    if (followed && camera.width) camera.show(followed);
    repaint();
    minimap.paint(looks);
    bar.show(scene, state, around(subject()));
  }

  /** The open groups around a box, outermost first. @param {Box | undefined} box */
  function around(box) {
    const frames = [];
    for (let frame = picture.box(box?.parent); frame; frame = picture.box(frame.parent)) frames.unshift(frame);
    return frames;
  }

  /** A report holds two scenes: the first, and one with every box open. @param {Box} box */
  function toggle(box) {
    toggled = box;
    if (ctx.recorded) ctx.command(box.open ? "close_within" : "open_all");
    else ctx.command("toggle", { box: box.id });
  }

  /** @param {MouseEvent} event */
  function clicked(event) {
    const target = /** @type {Element} */ (event.target);
    const box = picture.box(target.closest("[data-box]")?.getAttribute("data-box"));
    return { box, act: target.closest("[data-act]")?.getAttribute("data-act") };
  }

  /** @param {MouseEvent} event */
  function onclick(event) {
    const { box, act } = clicked(event);
    if (!box || event.detail > 1) return;
    if (act === "toggle") toggle(box);
    else if (act === "break" && !ctx.recorded) ctx.command("break_box", { box: box.id });
    else if (!box.open) ctx.command("select", { name: box.node });
  }

  /** @param {MouseEvent} event */
  function ondblclick(event) {
    const { box, act } = clicked(event);
    if (box?.count && !box.open && !act) toggle(box);
  }

  /** @param {number} by */
  function selectNeighbour(by) {
    const closed = scene.boxes.filter((box) => !box.open);
    const next = closed[closed.findIndex((box) => box === subject()) + by];
    if (next) ctx.command("select", { name: next.node });
  }

  /** @param {number} factor */
  function zoom(factor) {
    isMoved = true;
    camera.zoom(factor);
  }

  /** @type {Record<string, () => unknown>} */
  const actions = {
    next: () => selectNeighbour(1),
    previous: () => selectNeighbour(-1),
    toggle() {
      const box = subject()?.count ? subject() : picture.box(subject()?.parent);
      if (box) toggle(box);
    },
    expand: () => ctx.command("open_all"),
    collapse: () => ctx.command("close_within", { box: null }),
    feeds: () => ctx.command("focus", { name: scene.focus ? null : ctx.get("state").subject }),
    fit() {
      isMoved = true;
      camera.fit();
    },
    in: () => zoom(ZOOM_STEP),
    out: () => zoom(1 / ZOOM_STEP),
  };
  ctx.listen("graph", (action) => actions[action]());
  listenToGestures(viewport, ctx.root, camera, onGesture);

  const observer = new ResizeObserver(([{ contentRect }]) => {
    // A notebook gives a view that is scrolled out of sight no size.
    if (!contentRect.width || !contentRect.height) return;
    Object.assign(camera, { width: contentRect.width, height: contentRect.height });
    fitFonts(pane);
    if (!isMoved) return begin();
    minimap.load(scene);
    minimap.paint(looks);
    onMove();
  });
  observer.observe(viewport);
  load();
  update();
  ctx.on("state", update);

  return {
    destroy() {
      observer.disconnect();
      pane.remove();
    },
  };
}
