// One call that takes all that a case has learnt, and says what to do next. Nothing is kept.
// This follows runtime/step.py and serve/requests.py.

import { Case } from "./case.mjs";
import { TafaError, unknown } from "./errors.mjs";
import { costOf } from "./prices.mjs";
import { reasonForAsking, reasonForStopping } from "./reasons.mjs";
import { bounded, choiceOf, decoded, intervalOf } from "./target.mjs";

const REQUEST_KEYS = ["results", "known", "unavailable", "model"];
const COST_DIGITS = 12; // A bill of 0.1 and 0.2 is then 0.3.
const VOID = "The guaranteed recall is void for a case that cannot have some test";

/** Replay the case. The order of the keys changes nothing, since JSON does not keep it.
 * @param {import("./model.mjs").Model} model @param {StepRequest} request @returns {StepAnswer} */
export function stepOf(model, request) {
  checkRequest(request, model.data.identity);
  const { prices, target } = model.data;
  const [waiting, known] = [byNumber(model, request.results), byNumber(model, request.known ?? {})];
  const twice = model.names.find((_, feature) => waiting.has(feature) && known.has(feature));
  if (twice) {
    throw new TafaError(`'${twice}' is both known and among the results`, "invalid", twice);
  }
  const live = new Case(model, known, request.unavailable ?? []);
  if (target.floors.length && request.unavailable?.length) live.remarks.push(VOID);
  while (waiting.size) {
    const feature = live.order().find((each) => waiting.has(each)) ?? unasked(live, waiting);
    live.observe(feature, waiting.get(feature) ?? null);
    waiting.delete(feature);
  }

  const [order, now] = [live.order(), bounded(target, model.predictor(live.state))];
  const hasClasses = target.task.classes > 0;
  return {
    done: !order.length,
    order: order.map((feature) => model.names[feature]),
    prediction: hasClasses ? target.answers[choiceOf(target, now)] : decoded(target, now[0]),
    probabilities: hasClasses
      ? Object.fromEntries(now.map((chance, label) => [target.labels[label], chance]))
      : null,
    interval: intervalOf(target, now),
    cost: Number(costOf(prices, live.bill.paid).toPrecision(COST_DIGITS)),
    reason: order.length ? reasonForAsking(live, now) : reasonForStopping(live, now),
    features: live.results.map((feature) => model.names[feature]),
    remarks: live.remarks.sort(),
    model: model.data.identity,
  };
}

/** @param {unknown} value */
const isMapping = (value) => Object.prototype.toString.call(value) === "[object Object]";

/** @param {StepRequest} request @param {string} identity */
function checkRequest(request, identity) {
  /** @param {string} cause */
  const refusal = (cause) => new TafaError(cause, "bad_request");
  if (!isMapping(request)) throw refusal("the request must be an object that has 'results'");
  const spare = Object.keys(request).find((key) => !REQUEST_KEYS.includes(key));
  if (spare !== undefined) throw refusal(unknown("key", spare, REQUEST_KEYS));
  if ((request.model ?? identity) !== identity) {
    throw new TafaError(`the case began with another model than '${identity}'`, "other_model");
  }
  for (const [key, values] of [
    ["results", request.results],
    ["known", request.known ?? {}],
  ]) {
    if (!isMapping(values)) throw refusal(`'${key}' must be an object of names and values`);
  }
  const names = request.unavailable ?? [];
  if (!(Array.isArray(names) && names.every((name) => typeof name === "string"))) {
    throw refusal("'unavailable' must be a list of names");
  }
}

/** Return the values under the numbers of their features, and in that order.
 * @param {import("./model.mjs").Model} model @param {Record<string, Given>} values */
function byNumber(model, values) {
  /** @type {Map<number, Given>} */
  const numbered = new Map();
  for (const [key, value] of Object.entries(values)) {
    if (value === undefined) continue; // JSON would leave it out.
    const feature = model.numberOf(key);
    const name = model.names[feature];
    if (numbered.has(feature)) throw new TafaError(`'${name}' is given twice`, "invalid", name);
    if (value !== null && !["number", "string", "boolean"].includes(typeof value)) {
      throw new TafaError(`'${name}' must be a number, text, true, false or null`, "invalid", name);
    }
    numbered.set(feature, value);
  }
  return new Map([...numbered].sort(([one], [other]) => one - other));
}

/** Choose among the results that the policy did not order, with prerequisites first.
 * @param {Case} live @param {Map<number, Given>} waiting */
function unasked({ model, state }, waiting) {
  const [features, { requires }] = [[...waiting.keys()], model.data.prices];
  return features.find((j) => requires[j].every((other) => state.bought[other])) ?? features[0];
}
