// What a person has said so far. An interview never changes, so a refused reply leaves no trace.

import { TafaError } from "./errors.mjs";

/** @typedef {(request: StepRequest) => StepAnswer | Promise<StepAnswer>} Step */

export class Interview {
  /** @param {string} model
   * @param {string[][]} screens The names that were asked together, of all that is on the bill.
   * @param {Map<string, Reply>} replies These also hold what is no longer asked for. */
  constructor(model, screens = [], replies = new Map()) {
    this.model = model;
    this.screens = screens;
    this.replies = replies;
  }

  /** The request that stands for the first so many screens.
   * @returns {StepRequest} */
  request(count = this.screens.length) {
    const [results, unavailable] = [new Map(), /** @type {string[]} */ ([])];
    for (const name of this.screens.slice(0, count).flat()) {
      const reply = this.replies.get(name);
      if (reply?.kind === "unavailable") unavailable.push(name);
      else results.set(name, reply?.kind === "value" ? reply.text : null);
    }
    return { results: Object.fromEntries(results), unavailable, model: this.model };
  }

  /** Answer the screen at this place. Later ones are dropped, and come back if they are asked again.
   * @param {number} place @param {Map<string, Reply>} given @param {Step} step */
  async answered(place, given, step) {
    const replies = new Map([...this.replies, ...given]);
    const screens = [...this.screens.slice(0, place), [...given.keys()]];
    let interview = new Interview(this.model, screens, replies);
    let answer = await step(interview.request());
    while (!answer.done && answer.order.every((name) => replies.has(name))) {
      const longer = new Interview(this.model, [...interview.screens, answer.order], replies);
      try {
        [interview, answer] = [longer, await step(longer.request())];
      } catch (error) {
        if (!(error instanceof TafaError && error.feature)) throw error;
        break; // Those replies do not go together any more, so the person sees them again.
      }
    }
    return { interview, answer };
  }
}
