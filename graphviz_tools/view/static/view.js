// Puts the view together. The widget and reports both start here.
import { createContext } from "./context.js";
import { el, set } from "./dom.js";
import { createBlockBar } from "./frame/blocks.js";
import { createAlert, createAnnouncer, createSampleNotice } from "./frame/notices.js";
import { createSplitter } from "./frame/splitter.js";
import { createTimeline } from "./frame/timeline.js";
import { createToolbar } from "./frame/toolbar.js";
import { createGraph } from "./graph/graph.js";
import { listenToKeys } from "./keyboard.js";
import "./panels/index.js";
import { createTabs } from "./tabs.js";

/** @typedef {import("./context.js").Context} Context */

// Below these widths the inspector, and then the graph, become tabs of the drawer.
const [THREE_PANES, TWO_PANES] = [820, 560];

/** The graph, the drawer and the inspector. @param {Context} ctx */
function addPanes(ctx) {
  const graph = el("div", "gvt-graph-host");
  const [stage, inspector, drawer] = ["gvt-stage", "gvt-inspector", "gvt-drawer"].map((name) => el("div", name));
  const body = el("div", "gvt-body");
  const edges = [createSplitter(body, "drawer", drawer), createSplitter(body, "inspector", inspector)];
  body.append(stage, inspector, drawer, ...edges, createAlert(ctx));
  ctx.root.append(body);
  const { arrange } = createTabs(ctx, { graph, stage, inspector, drawer });

  /** @param {number} width */
  function fit(width) {
    const panes = width >= THREE_PANES ? 3 : width >= TWO_PANES ? 2 : 1;
    set(body, { "data-panes": panes });
    arrange(panes < 3, panes < 2);
  }

  // A view that is out of sight measures zero.
  fit(ctx.root.offsetWidth || THREE_PANES);
  const observer = new ResizeObserver(([{ contentRect }]) => {
    if (contentRect.width) requestAnimationFrame(() => fit(contentRect.width));
  });
  observer.observe(ctx.root);
  ctx.onClose(() => observer.disconnect());
  const pane = createGraph(graph, ctx);
  ctx.onClose(() => pane.destroy());
}

/** @param {{model: import("./context.js").Model, el: HTMLElement}} props */
export function render({ model, el: host }) {
  const root = el("div", { class: "gvt", role: "group", tabindex: 0 });
  const { ctx, close } = createContext(model, root);
  root.classList.add("tex2jax_ignore", "mathjax_ignore");
  host.classList.add("gvt-host");
  host.append(root);
  ctx.watch("theme", (theme) => set(root, { "data-theme": theme }));
  if (!ctx.recorded) ctx.watch("height", (height) => (root.style.height = `${height}px`));
  ctx.watch("outline", (outline) => set(root, { "aria-label": `Debugger of ${outline.name}` }));
  root.append(createToolbar(ctx), createTimeline(ctx), createBlockBar(ctx), createSampleNotice(ctx));
  addPanes(ctx);
  root.append(createAnnouncer(ctx));
  listenToKeys(ctx);
  ctx.watch("state", (state) => set(root, { "data-cursor": state.position }));
  return close;
}
