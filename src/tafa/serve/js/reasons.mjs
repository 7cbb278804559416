// Why a case asks for a test, and why it has stopped, in words. This follows runtime/reasons.py.

import { argmax, times } from "./arrays.mjs";
import { hasOffers, nextPrices } from "./prices.mjs";
import { choiceOf, decoded } from "./target.mjs";
import { general, money, percent, rounded } from "./text.mjs";
import { encodeLevel, encodeValue } from "./values.mjs";

/** It tries each test's usual results on the predictor, one test at a time.
 * @param {import("./case.mjs").Case} live @param {number[]} now */
export function reasonForAsking(live, now) {
  const { prices, target } = live.model.data;
  const paid = live.bill.paid.slice();
  const lines = live.order().map((feature) => {
    const price = nextPrices(prices, paid)[feature];
    paid[feature] = 1;
    const charge = price ? `costs ${money(price)}` : "free";
    const effect = effectOf(target, now, possiblePredictions(live, feature));
    return `${live.model.names[feature]} (${charge}): ${effect}.`;
  });
  return [standing(target, now), ...lines].join("\n");
}

/** @param {import("./case.mjs").Case} live @param {number[]} now */
export const reasonForStopping = (live, now) =>
  `${standing(live.model.data.target, now)} ${causeOfStopping(live)}`;

/** @param {import("./case.mjs").Case} live */
function causeOfStopping({ model, state, bill, rounds }) {
  const { prices, maxRounds, isProtocol } = model.data;
  const cap = prices.cap < Infinity ? general(prices.cap) : null;
  if (!state.bought.includes(0)) return "It has every feature.";
  if (!hasOffers(bill)) {
    if (!state.unavailable.includes(1)) return `Any further test would take the cost past ${cap}.`;
    return `No further test can be had${cap ? ` within ${cap}` : ""}.`;
  }
  if (maxRounds && rounds >= maxRounds) {
    return `It has had ${rounds === 1 ? "its one round" : `its ${rounds} rounds`} of tests.`;
  }
  if (isProtocol) return "It has reached an end of the protocol.";
  const within = cap ? " within the cap" : "";
  return `The policy does not expect any further test${within} to be worth its price.`;
}

/** The class whose chance a person wants to hear: of more than two, the answer.
 * @param {TargetData} target @param {number[]} chances */
function watchedClass(target, chances) {
  const choice = choiceOf(target, chances);
  return target.watched ?? (choice < chances.length ? choice : argmax(chances));
}

/** @param {TargetData} target @param {number} mean */
const shownMean = (target, mean) => rounded(decoded(target, mean), target.scale / 10);

/** @param {TargetData} target @param {number[]} now */
function standing(target, now) {
  if (!target.task.classes) return `The prediction is ${shownMean(target, now[0])}.`;
  const [watched, choice] = [watchedClass(target, now), choiceOf(target, now)];
  const chance = `The chance of '${target.labels[watched]}' is ${percent(now[watched])}`;
  const answer = `${chance}, so the answer is '${target.labels[choice]}'`;
  if (!target.errorCosts) return `${answer}.`;
  const risk = money(times(now, target.errorCosts)[choice]);
  return `${answer}, and errors are expected to cost ${risk}.`;
}

/** @param {TargetData} target @param {number[]} now @param {number[][]} possible */
function effectOf(target, now, possible) {
  const output = target.task.classes ? watchedClass(target, now) : 0;
  const outputs = possible.map((prediction) => prediction[output]);
  const [low, high] = [Math.min(...outputs), Math.max(...outputs)].map((end) =>
    target.task.classes ? percent(end) : shownMean(target, end),
  );
  if (low === high) {
    return "its usual results would change little alone, so it can help only with other tests";
  }
  const span = `between ${low} and ${high}`;
  if (!target.task.classes) return `its usual results would put the prediction ${span}`;
  const change = possible.some((each) => choiceOf(target, each) !== choiceOf(target, now))
    ? "and some would change the answer"
    : "so it can change the answer only with other tests or an unusual result";
  return `its usual results would put that chance ${span}, ${change}`;
}

/** @param {import("./case.mjs").Case} live @param {number} number */
function possiblePredictions({ model, state }, number) {
  const feature = model.data.features[number];
  const [x, bought] = [state.x.slice(), state.bought.slice()];
  const tried = { x, bought, unavailable: new Uint8Array(bought.length), roundsLeft: null };
  bought[number] = 1;
  return (feature.kind === "category" ? feature.levels : feature.usual).map((value, place) => {
    if (feature.kind === "category") encodeLevel(feature, place, x);
    else encodeValue(feature, value, x);
    return model.predictor(tried);
  });
}
