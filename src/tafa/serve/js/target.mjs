// From predictions to answers. This follows core/objective.py, core/decisions.py,
// runtime/target.py and runtime/intervals.py.

import { argmax, normalised, sum, times } from "./arrays.mjs";

export const MIN_PROBABILITY = 1e-7;
const LEAST_VARIANCE = 1e-8;

/** The loss that a prediction expects of itself.
 * @param {TaskData} task @param {number[]} prediction */
export function uncertaintyOf({ classes, regrets, weights }, prediction) {
  if (!classes) return prediction[1];
  if (regrets) return Math.min(...times(prediction, regrets));
  const floored = prediction.map((chance) => Math.max(chance, MIN_PROBABILITY));
  const tilted = weights ? normalised(floored.map((chance, at) => chance * weights[at])) : floored;
  return -sum(prediction.map((chance, at) => chance * Math.log(tilted[at]) * (weights?.[at] ?? 1)));
}

/** Make a prediction from logits, or from a mean and the logarithm of a variance.
 * @param {TaskData} task @param {number[]} raw */
export function fromRaw({ classes }, raw) {
  if (!classes) return [raw[0], Math.exp(Math.min(raw[1], 20))];
  const most = Math.max(...raw);
  return normalised(raw.map((each) => Math.exp(each - most)));
}

/** Return chances that sum to 1, or a mean that the target can have.
 * @param {TargetData} target @param {number[]} prediction */
export function bounded({ task, isNeverNegative, offset, scale }, prediction) {
  if (task.classes) return normalised(prediction);
  const [mean, variance] = prediction;
  return [isNeverNegative ? Math.max(mean, -offset / scale) : mean, variance];
}

/** Return the number of the likeliest or the safest answer.
 * @param {TargetData} target @param {number[]} chances */
export function choiceOf({ task, floors }, chances) {
  const floor = floors.find(([label, least]) => chances[label] >= least);
  if (floor) return floor[0];
  return argmax(task.regrets ? times(chances, task.regrets).map((risk) => -risk) : chances);
}

/** From a standardised number to the target's own units.
 * @param {TargetData} target @param {number} standard */
export function decoded({ isNeverNegative, offset, scale }, standard) {
  return Math.max(standard * scale + offset, isNeverNegative ? 0 : -Infinity);
}

/** @param {TargetData} target @param {number[]} prediction */
export function intervalOf(target, [mean, variance]) {
  if (target.conformity === null) return null;
  const half = target.conformity * Math.sqrt(Math.max(variance, LEAST_VARIANCE));
  return [decoded(target, mean - half), decoded(target, mean + half)];
}
