// "Save report": the kernel records the run, and the browser saves the page as a download.
import { el } from "../dom.js";
import { menu } from "../registry.js";

/** @param {import("../context.js").Context} ctx */
async function saveReport(ctx) {
  await ctx.command("report");
  await ctx.idle();
  if (!ctx.get("state").reports) return;
  const href = URL.createObjectURL(new Blob([await ctx.query("report")], { type: "text/html" }));
  el("a", { href, download: `${ctx.get("outline").name.replace(/[^\w.-]+/g, "_")}.report.html` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

menu.push({ order: 20, title: "Save report", live: true, run: saveReport });
