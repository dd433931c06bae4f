// What the view has to say for itself: sample inputs, a failed command, a silent kernel, and each step read aloud.
import { button, el, fill, icon, set, whenChanged } from "../dom.js";

/** @typedef {import("../context.js").Context} Context */

/** @type {Record<string, string>} */
const KERNEL = {
  busy: "Waiting for the kernel, which is busy…",
  gone: "The kernel is gone, so this view no longer changes. Run the cell again.",
};

/** @param {Context} ctx */
export function createSampleNotice(ctx) {
  const advice = ctx.recorded ? "" : " Pass your own with gt.debug(program, inputs).";
  const text = el("span", "gvt-cut", el("b", {}, "Sample inputs."), ` These values are made up.${advice}`);
  const notice = el("div", { class: "gvt-row gvt-banner gvt-samples", role: "note" }, icon("note"), text);
  ctx.watch("outline", (outline) => set(notice, { hidden: !outline.sampled }));
  return notice;
}

/** @param {Context} ctx */
export function createAlert(ctx) {
  const alert = el("div", { class: "gvt-alert", role: "alert" });
  let kernel = "ready";
  const show = whenChanged((/** @type {string} */ status, /** @type {string} */ error) => {
    const props = { class: "gvt-quiet", "aria-label": "Dismiss" };
    const dismiss = !status && button(icon("close"), () => ctx.command("dismiss"), props);
    fill(alert, (status || error) && [icon("warning"), el("span", {}, status || error), dismiss]);
    set(alert, { hidden: !status && !error });
  });
  const update = () => show(KERNEL[kernel] ?? "", ctx.get("state").error);
  ctx.listen("kernel", (status) => {
    kernel = status;
    update();
  });
  ctx.watch("state", update);
  return alert;
}

/** @param {Context} ctx */
export function createAnnouncer(ctx) {
  const line = el("div", { class: "gvt-unseen", "aria-live": "polite" });
  ctx.on("state", ({ position, value, running }) => {
    const inspected = value ? `. ${value.title}, ${value.chips[0]}: ${value.reached ? value.text : "pending"}` : "";
    if (!running) line.textContent = `Position ${position}${inspected}`;
  });
  return line;
}
