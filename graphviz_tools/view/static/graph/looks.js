// How each box looks at the cursor: the scene joined with the state's paint.

/** @typedef {import("./geometry.js").Box} Box */

/**
 * @typedef {object} Label See view/graph/shapes.py.
 * @property {string} [value]
 * @property {string} [strip]
 * @property {string} [flag]
 * @property {string} [tone]
 * @property {boolean} [spoiled]
 * @property {string} [note]
 * @property {string} [detail]
 */

/**
 * @typedef {object} Look
 * @property {"done" | "current" | "pending"} status
 * @property {string} tag Says which step the current box is.
 * @property {boolean} selected
 * @property {boolean} breaks
 * @property {[kind: string, message: string] | undefined} mark The worst finding in it.
 * @property {boolean | undefined} lit Undefined while no path is lit.
 * @property {number} heat
 * @property {string | undefined} note
 * @property {Label} label
 */

/** @typedef {ReturnType<typeof readLooks>} Looks */

/** @param {any} paint The state's `graph`. @param {Map<string, Label>} labels */
export function readLooks(paint, labels) {
  const { overlay } = paint;
  // A box may be called "constructor", so these are no plain objects.
  const [ran, marks, heat, notes] = [paint.ran, paint.marks, overlay?.heat, overlay?.notes].map(
    (each) => new Map(Object.entries(each ?? {})),
  );
  const breakpoints = new Set(paint.breakpoints);
  const lit = overlay?.lit ? new Set(overlay.lit) : undefined;

  /** @param {Box} box @returns {Look["status"]} */
  function status(box) {
    if (box.id === paint.current) return "current";
    return (ran.get(box.id) ?? (box.open ? box.first : box.last) <= paint.at) ? "done" : "pending";
  }

  return {
    status,
    /** @param {Box} box */
    isLit: (box) => lit?.has(box.id),
    /** @param {Box} box @returns {Look["mark"]} */
    mark: (box) => marks.get(box.id),
    /** @param {Box} box @returns {Look} */
    of(box) {
      const now = status(box);
      const label = (now !== "pending" && labels.get(box.id)) || {};
      return {
        status: now,
        tag: now === "current" ? paint.tag : "",
        selected: box.id === paint.selected,
        breaks: breakpoints.has(box.id),
        mark: marks.get(box.id),
        lit: box.open ? undefined : lit?.has(box.id),
        heat: heat.get(box.id) ?? 0,
        note: notes.get(box.id) ?? label.note,
        label,
      };
    },
  };
}
