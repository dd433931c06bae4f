// Python sizes boxes for a typical font. A theme with a wider one gets it a little smaller.

const SIZE = 11;
const SAMPLE = "attention_output_filter_0123";
/** The sample's width in ems, as view/graph/text.py reckons it. */
const EXPECTED = { font: 13.24, mono: 0.6 * SAMPLE.length };

/** @param {HTMLElement} pane */
export function fitFonts(pane) {
  const context = /** @type {CanvasRenderingContext2D} */ (document.createElement("canvas").getContext("2d"));
  for (const [family, ems] of Object.entries(EXPECTED)) {
    const weight = family === "font" ? 500 : 400;
    context.font = `${weight} 100px ${getComputedStyle(pane).getPropertyValue(`--gvt-${family}`)}`;
    const size = SIZE * Math.min(1, (100 * ems) / context.measureText(SAMPLE).width);
    pane.style.setProperty(`--gvt-${family}-size`, `${size.toFixed(2)}px`);
  }
}
