// anywidget's entry point. In Python, the traits that only a view reads are private.
import { render } from "./view.js";

/** @typedef {import("./context.js").Model} Model */

/** @param {Model} widget @returns {Model} */
function withPrivateTraits(widget) {
  const named = (/** @type {string} */ trait) => (["theme", "height"].includes(trait) ? trait : `_${trait}`);
  const event = (/** @type {string} */ name) => name.replace(/(?<=^change:).*/, named);
  return {
    get: (trait) => widget.get(named(trait)),
    on: (name, listener) => widget.on(event(name), listener),
    off: (name, listener) => widget.off(event(name), listener),
    send: (message) => widget.send(message),
  };
}

export default {
  render: (/** @type {{model: Model, el: HTMLElement}} */ { model, el }) =>
    render({ model: withPrivateTraits(model), el }),
};
