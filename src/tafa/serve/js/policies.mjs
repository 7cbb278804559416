// The default's policy. This follows runtime/lookahead.py and runtime/old_prices.py.

import { argmax, clip } from "./arrays.mjs";
import { networkOf } from "./networks.mjs";
import { billOf, hasOffers, STOP } from "./prices.mjs";
import { uncertaintyOf } from "./target.mjs";

const single = Math.fround;
// The network gives the logarithm of a share of the uncertainty, which is kept within these bounds.
const [LEAST_LOG, MOST_LOG] = [-14, 0.5];
const TINY = single(1e-4); // keeps the logarithm of a sure belief finite

/** It takes what is free, then its opening, and then whatever seems worth its price.
 * @param {LookaheadData} data @param {import("./networks.mjs").Committee} guide
 * @returns {Policy} */
export function lookaheadOf(data, guide, network = networkOf(data.network)) {
  const { lam, foresight, hope, opening, idle, blindLoss } = data;
  const count = guide.features.length;
  const fallbacks = data.fallbacks.map((rule) =>
    lookaheadOf({ ...data, ...rule, fallbacks: [] }, guide, network),
  );
  const [low, high] = data.lamRange;
  const lamInView = (4 * Math.log(clip(lam, low, high) / low)) / Math.log(high / low) - 2;
  // Python ranks in single precision, where near offers tie and the first wins. A table of costs
  // or weights turns the worths into doubles, but not the prices.
  const round = guide.task.regrets || guide.task.weights ? Number : single;

  /** Return each feature's gain, then each one's prospect, and last the worth of waiting.
   * @param {State} state @param {Mask} pending */
  function worthOf(state, pending) {
    const inputs = guide.inputs(state);
    const view = new Float32Array(data.network.widths[0]);
    const worth = new Float64Array(2 * count + 1);
    view.set(inputs);
    guide.votes(inputs).forEach((vote, member) => {
      const uncertainty = round(uncertaintyOf(guide.task, vote) + TINY * blindLoss);
      let at = inputs.length;
      for (const belief of vote) view[at++] = 2 * belief;
      for (const belief of vote) view[at++] = 1 + Math.log(Math.abs(belief) + TINY) / 3;
      view[at++] = 1 + Math.log(uncertainty / blindLoss) / 2;
      view[at++] = lamInView;
      if (state.roundsLeft !== null) view.set([2 / state.roundsLeft, ...pending], at);
      const logs = network(member, view);
      for (let j = 0; j < worth.length; j++) {
        const share = single(Math.exp(clip(logs[j], LEAST_LOG, MOST_LOG)));
        worth[j] = round(worth[j] + round(share * uncertainty));
      }
    });
    return worth.map((total) => round(total / guide.members));
  }

  /** Without foresight it is the gain for the price, and with it the net worth.
   * @param {number} gain @param {number} prospect @param {number} offer */
  function rankOf(gain, prospect, offer) {
    if (offer === Infinity) return -Infinity;
    const price = single(Math.min(offer, 1e30));
    const worth = round(gain + round(round(foresight) * prospect));
    const relative = single(price * single((1 - foresight) / data.typicalPrice));
    const divisor = single(single(single(foresight) + relative) + single(TINY ** 2));
    return round(round(worth - single(single(lam) * price)) / divisor);
  }

  return (state, bill) => {
    const fallback = data.fallbacks.findIndex(({ feature }) => state.unavailable[feature]);
    if (fallback >= 0) return fallbacks[fallback](state, bill);
    const { offers, paid } = bill;
    if (offers.includes(0)) return offers.indexOf(0);
    const due = opening.find((feature) => offers[feature] < Infinity);
    if (due !== undefined) return due;
    if (data.isFixed && opening.every((j) => state.bought[j] || paid[j])) return STOP;

    const pending = paid.map((is, j) => is & ~state.bought[j]);
    const worth = worthOf(state, pending);
    const open = offers.map((offer, j) => (idle.includes(j) ? Infinity : offer));
    const best = argmax(open.map((offer, j) => rankOf(worth[j], worth[count + j], offer)));
    const mayWait = state.roundsLeft !== 1 && pending.includes(1);
    const prospect = worth[count + best] - (mayWait ? worth[2 * count] : 0);
    return worth[best] + hope * prospect > lam * open[best] ? best : STOP;
  };
}

/** It buys just what `inner` did before the prices changed. The real cap binds.
 * @param {OldPricesData} data @param {Policy} inner @returns {Policy} */
export function atOldPrices({ prices }, inner) {
  return (state, { offers, paid }) => {
    const bought = paid.map((is, j) => is | state.bought[j]);
    const old = billOf(prices, bought, paid, state.unavailable);
    const choice = hasOffers(old) ? inner(state, old) : STOP;
    return offers[choice] < Infinity ? choice : STOP;
  };
}
