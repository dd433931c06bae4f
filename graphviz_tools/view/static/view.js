// Puts the view together. The widget and reports both start here.
import { createContext } from "./context.js";
import { button, el, set } from "./dom.js";
import { createGraph } from "./graph/graph.js";
import { listenToKeys } from "./keyboard.js";
import "./panels/index.js";
import { chips } from "./registry.js";
import { createTabs } from "./tabs.js";

/** @param {{model: import("./context.js").Model, el: HTMLElement}} props */
export function render({ model, el: host }) {
  const root = el("div", { class: "gvt", tabindex: 0, "data-lm-suppress-shortcuts": true });
  const { ctx, close } = createContext(model, root);
  const graph = el("div", "gvt-graph-host");
  const [stage, inspector, drawer] = ["gvt-stage", "gvt-inspector", "gvt-drawer"].map((name) => el("div", name));
  const error = el("span", "gvt-warning");
  const toolbar = el(
    "div",
    "gvt-toolbar",
    ["Back", "Step", "Run"].map((name) => button(name, () => ctx.command(name.toLowerCase()))),
    chips.map((chip) => chip(ctx)),
    error,
  );
  root.append(toolbar, el("div", "gvt-body", stage, drawer, inspector));
  host.append(root);
  const paint = () => {
    set(root, {
      "data-cursor": ctx.get("state").position,
      "data-theme": ctx.get("theme"),
      style: `height:${ctx.get("height")}px`,
    });
    error.textContent = ctx.get("state").error;
  };
  ctx.on("state", paint);
  paint();
  createTabs(ctx, { graph, stage, inspector, drawer }).arrange(false, false);
  const pane = createGraph(graph, ctx);
  ctx.onClose(() => pane.destroy());
  listenToKeys(ctx);
  return close;
}
