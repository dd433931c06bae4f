// The strip above the picture: the breadcrumb, what is painted, the legend and the zoom buttons.
import { button, counted, el, fill, icon, link, set, whenChanged } from "../dom.js";

/** @typedef {import("./geometry.js").Box} Box */

/** @param {import("../context.js").Context} ctx */
export function createBar(ctx) {
  const trail = el("nav", { class: "gvt-trail", "aria-label": "Breadcrumb" });
  const remark = el("span", "gvt-graph-remark gvt-cut");
  const feeds = button("Only what feeds it", () => ctx.emit("graph", "feeds"), {
    title: "Draw only what feeds the selected value (O)",
  });
  /** @param {string} label @param {string} action @param {string} name @param {string} key */
  const zoomButton = (label, action, name, key) =>
    button(label, () => ctx.emit("graph", action), { "aria-label": name, title: `${name} (${key})` });
  const zoom = el(
    "div",
    "gvt-group",
    zoomButton("−", "out", "Zoom out", "−"),
    zoomButton("+", "in", "Zoom in", "+"),
    zoomButton("Fit", "fit", "Fit", "F"),
  );

  const showTrail = whenChanged((/** @type {string} */ name, /** @type {Pick<Box, "id" | "title">[]} */ around) => {
    /** @param {string} title @param {string | null} box */
    const crumb = (title, box) =>
      ctx.recorded
        ? el("span", "gvt-cut", title)
        : link(title, () => ctx.command("close_within", { box }), { class: "gvt-cut", title: `Close all in ${title}` });
    fill(
      trail,
      crumb(name, null),
      around.map((box) => [icon("right"), crumb(box.title, box.id)]),
    );
  });
  const showRemark = whenChanged((/** @type {string} */ lead, /** @type {string} */ stressed) =>
    set(fill(remark, lead, el("b", {}, stressed)), { title: lead + stressed }),
  );

  return {
    element: el("div", "gvt-graph-bar", trail, remark, !ctx.recorded && feeds, createLegend(), zoom),
    /** @param {import("./geometry.js").Scene} scene @param {any} state @param {Box[]} around The open groups around the subject. */
    show(scene, state, around) {
      const { overlay, row } = state.graph;
      showTrail(
        scene.name,
        around.map(({ id, title }) => ({ id, title })),
      );
      if (overlay?.lit) showRemark("Path: ", `${overlay.litOps} of ${counted(scene.ops, "op")}`);
      else if (scene.focus) showRemark("What feeds ", scene.focus);
      else showRemark(row ? "Values: " : "", row ?? "");
      set(feeds, { "aria-pressed": Boolean(scene.focus), disabled: !scene.focus && !state.subject });
    },
  };
}

function createLegend() {
  /** @param {Record<string, unknown>} props */
  const sample = (props) => el("span", { class: "gvt-box", ...props }, el("span", "gvt-face"));
  /** @type {[Element, string][]} */
  const entries = [
    [sample({ "data-status": "done" }), "evaluated"],
    [sample({ "data-status": "current" }), "current"],
    [sample({ "data-status": "pending" }), "pending"],
    [sample({ "data-stack": true }), "several ops; › opens it"],
    [icon("diamond"), "sub-score"],
    [icon("stop"), "breakpoint"],
    [icon("warning"), "inf, or a warning"],
    [icon("error"), "NaN, or an error"],
    [el("span", {}, "was"), "its value before an edit"],
    [el("span", {}, "‹8›"), "a constant's shape"],
  ];
  const list = el("div", "gvt-legend-list", entries);
  const legend = el("details", "gvt-legend", el("summary", "gvt-button", "Legend"), list);
  return set(legend, { onfocusout: () => (legend.open = false) });
}
