// Shows a step at once, from what the kernel sent ahead (view/lookahead.py). The kernel's own answer then replaces it.

/** @typedef {import("./context.js").Model} Model */

/** @param {Model} model */
export function createLookahead(model) {
  /** @type {{rev: number, ahead: Record<string, Record<string, any>>} | null} */
  let offered = null;
  /** @type {Record<string, any>} The traits that are shown in place of the model's. */
  let shown = {};
  /** @type {[string, () => void][]} */
  let listeners = [];

  /** @param {string[]} traits */
  function announce(traits) {
    for (const trait of traits) for (const [event, listener] of listeners) if (event === `change:${trait}`) listener();
  }

  /** @param {any} message */
  function onMessage(message) {
    if (message?.ahead) offered = message;
  }

  /** @returns {string[]} The traits that had been replaced. */
  function drop() {
    const traits = Object.keys(shown);
    shown = {};
    return traits;
  }

  // It is registered first, so the other listeners to the state see the model's.
  const onState = () => announce(drop().filter((trait) => trait !== "state"));
  model.on("change:state", onState);
  model.on("msg:custom", onMessage);

  return {
    recorded: model.recorded,
    get: (/** @type {string} */ trait) => shown[trait] ?? model.get(trait),
    send: (/** @type {any} */ message) => model.send(message),
    /** @param {string} event @param {(...args: any[]) => void} listener */
    on(event, listener) {
      listeners = [...listeners, [event, listener]];
      model.on(event, listener);
    },
    /** @param {string} event @param {(...args: any[]) => void} listener */
    off(event, listener) {
      listeners = listeners.filter((each) => each[0] !== event || each[1] !== listener);
      model.off(event, listener);
    },
    /** Shows what a command that was just sent will do, if that is known. @param {string} command */
    anticipate(command) {
      if (!offered || offered.rev !== model.get("state").rev) return;
      shown = offered.ahead[command] ?? {};
      announce(Object.keys(shown));
    },
    /** Goes back to what the kernel last said. */
    retract: () => announce(drop()),
    close() {
      model.off("change:state", onState);
      model.off("msg:custom", onMessage);
    },
  };
}
