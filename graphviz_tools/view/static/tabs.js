// The inspector's and the drawer's tabs. As the view narrows, the inspector and then the graph join the drawer.
import { el, fill, grouped, set, whenChanged } from "./dom.js";
import { available, tabs } from "./registry.js";

/** @typedef {import("./context.js").Context} Context */
/** @typedef {ReturnType<typeof createPage>} Page */

/** @param {Context} ctx @param {import("./registry.js").Tab} tab */
function createPage(ctx, tab) {
  const id = `${ctx.id}-${tab.id}`;
  const onclick = () => ctx.emit("tab", tab.id);
  const handle = el("button", { type: "button", class: "gvt-tab", role: "tab", "aria-controls": id, onclick });
  const body = el("div", { class: "gvt-page", id, role: "tabpanel", tabindex: -1, "data-tab": tab.id });
  const tools = el("div", "gvt-tools");
  const label = whenChanged((/** @type {string} */ title, /** @type {number} */ count) => {
    fill(handle, title, count > 0 && el("span", "gvt-badge", grouped(count)));
    set(body, { "aria-label": title });
  });
  /** @type {import("./registry.js").Panel | undefined} */
  let panel;
  let inView = false;
  return {
    tab,
    handle,
    body,
    tools,
    /** @param {boolean} shown */
    update(shown) {
      label(typeof tab.title === "string" ? tab.title : tab.title(ctx), tab.badge?.(ctx) ?? 0);
      set(handle, { "aria-selected": shown, tabindex: shown ? 0 : -1 });
      set(body, { hidden: !shown });
      set(tools, { hidden: !shown });
      const left = inView && !shown;
      inView = shown;
      if (shown) (panel ??= tab.create(body, ctx, tools)).update();
      else if (left) panel?.hide?.();
    },
  };
}

/** @param {Context} ctx @param {HTMLElement} host @param {string} label */
function createGroup(ctx, host, label) {
  /** @type {Page[]} */
  let pages = [];
  /** @type {Page | undefined} */
  let chosen;
  const list = el("div", { class: "gvt-tab-list", role: "tablist", "aria-label": label, onkeydown });

  /** @param {KeyboardEvent} event */
  function onkeydown(event) {
    const move = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    // After a click the arrows still step; they move between tabs only for one who came by keyboard.
    if (!move || !chosen || !ctx.root.hasAttribute("data-tabbing")) return;
    event.preventDefault();
    const next = pages[(pages.indexOf(chosen) + move + pages.length) % pages.length];
    ctx.emit("tab", next.tab.id);
    next.handle.focus();
  }

  const update = () => pages.forEach((page) => page.update(page === chosen));
  return {
    update,
    /** @param {Page[]} held */
    hold(held) {
      pages = held;
      chosen = pages.find((page) => page === chosen) ?? pages[0];
      fill(list, ...pages.map((page) => page.handle));
      const bar = el("div", "gvt-tab-bar", list, ...pages.map((page) => page.tools));
      fill(host, bar, ...pages.map((page) => page.body));
      update();
    },
    /** @param {string} id */
    choose(id) {
      const page = pages.find((each) => each.tab.id === id);
      if (!page) return;
      chosen = page;
      update();
    },
  };
}

/** @param {Context} ctx @param {{graph: HTMLElement, stage: HTMLElement, inspector: HTMLElement, drawer: HTMLElement}} hosts */
export function createTabs(ctx, { graph, stage, inspector, drawer }) {
  const pages = available(tabs, ctx).map((tab) => createPage(ctx, tab));
  const [side, below] = ["inspector", "drawer"].map((place) => pages.filter((page) => page.tab.place === place));
  const create = () => ({ update() {} });
  const graphPage = createPage(ctx, { id: "graph", place: "drawer", order: 0, title: "Graph", create });
  const groups = [createGroup(ctx, inspector, "Inspector"), createGroup(ctx, drawer, "Drawer")];
  ctx.on("state", () => groups.forEach((group) => group.update()));
  ctx.listen("tab", (id) => groups.forEach((group) => group.choose(id)));
  const showAsked = whenChanged((/** @type {[string, number] | null} */ asked) => asked && ctx.emit("tab", asked[0]));
  ctx.on("state", (state) => showAsked(state.tab));
  return {
    arrange: whenChanged((/** @type {boolean} */ inspectorJoins, /** @type {boolean} */ graphJoins) => {
      (graphJoins ? graphPage.body : stage).append(graph);
      groups[0].hold(inspectorJoins ? [] : side);
      groups[1].hold([...(graphJoins ? [graphPage] : []), ...(inspectorJoins ? side : []), ...below]);
      showAsked(ctx.get("state").tab);
    }),
  };
}
