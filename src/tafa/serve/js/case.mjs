// One case, whose results arrive one by one. This follows runtime/case.py, and `LiveEpisode` in
// evaluation/episodes.py.

import { TafaError } from "./errors.mjs";
import { billOf, firstStep, hasOffers, STOP } from "./prices.mjs";
import { general } from "./text.mjs";
import { encodeValue, readValue } from "./values.mjs";

export class Case {
  /** @type {number[]} What has been paid for, in order. */
  results = [];
  /** @type {number[]} The rest of a round of which some result is in. */
  pending = [];
  /** @type {number[] | null} The policy's order, once it has been asked. */
  wanted = null;
  /** @type {string[]} */
  remarks = [];
  rounds = 0;

  /** @param {import("./model.mjs").Model} model @param {Map<number, Given>} known
   * @param {string[]} unavailable */
  constructor(model, known, unavailable) {
    const { features, prices } = model.data;
    const mask = () => new Uint8Array(features.length);
    const x = new Float32Array(features[features.length - 1].end).fill(NaN);
    this.model = model;
    /** @type {State} */
    this.state = { x, bought: mask(), unavailable: mask(), roundsLeft: null };
    for (const [feature, given] of known) this.reveal(feature, given);
    for (const feature of unavailable.map((name) => model.numberOf(name))) {
      if (!known.has(feature)) this.state.unavailable[feature] = 1;
    }
    const { bought, unavailable: barred } = this.state;
    /** Whatever must wait for a test that cannot be had is out of reach too.
     * @param {number} j @returns {boolean} */
    const isBarred = (j) => !bought[j] && (barred[j] === 1 || prices.requires[j].some(isBarred));
    this.ruledOut = barred.slice();
    barred.set(barred.map((_, j) => Number(isBarred(j))));
    this.bill = billOf(prices, bought, mask(), barred);
  }

  /** What to order now, less the results that are in. It is empty when the policy is done. */
  order() {
    this.wanted ??= this.pending.length ? this.pending : this.newOrder();
    return this.wanted;
  }

  /** Pay for a feature and record it.
   * @param {number} feature @param {Given} given */
  observe(feature, given) {
    const { state, model } = this;
    const order = this.order();
    const cause = this.obstacle(feature, order);
    const name = model.names[feature];
    if (cause) throw new TafaError(`'${name}' ${cause}`, "invalid", name);
    this.reveal(feature, given);
    this.results.push(feature);
    this.bill.paid[feature] = 1;
    this.bill = billOf(model.data.prices, state.bought, this.bill.paid, state.unavailable);
    if (order.includes(feature)) {
      if (!this.pending.length) this.rounds++;
      this.pending = order;
    }
    this.pending = this.pending.filter((each) => this.bill.offers[each] < Infinity);
    this.wanted = null;
  }

  /** Say why the case cannot buy a feature, if it cannot.
   * @param {number} feature @param {number[]} order */
  obstacle(feature, order) {
    const { requires, cap } = this.model.data.prices;
    const lacking = requires[feature].find((other) => !this.state.bought[other]);
    if (this.ruledOut[feature]) return "is unavailable for this case";
    if (lacking !== undefined && !order.includes(feature)) {
      return `requires '${this.model.names[lacking]}' first`;
    }
    return this.bill.offers[feature] < Infinity ? null : `would take the cost past ${general(cap)}`;
  }

  /** @param {number} number @param {Given} given */
  reveal(number, given) {
    const feature = this.model.data.features[number];
    encodeValue(feature, readValue(feature, given, this.remarks), this.state.x);
    this.state.bought[number] = 1;
  }

  /** A round's order is built by asking until the policy stops, with no result revealed. */
  newOrder() {
    const { prices, maxRounds } = this.model.data;
    const state = { ...this.state, roundsLeft: maxRounds && maxRounds - this.rounds };
    const [bought, paid] = [state.bought.slice(), this.bill.paid.slice()];
    const order = [];
    for (let bill = this.bill; state.roundsLeft !== 0 && hasOffers(bill); ) {
      const feature = firstStep(prices, this.model.policy(state, bill), bought);
      if (feature === STOP) break;
      order.push(feature);
      if (!maxRounds) break;
      bought[feature] = paid[feature] = 1;
      bill = billOf(prices, bought, paid, state.unavailable);
    }
    return order;
  }
}
