// A protocol, which is both the policy and the predictor. This follows runtime/flowchart.py.

import { STOP } from "./prices.mjs";

/** Return the steps that a case has got to. A test that it cannot have counts as empty.
 * @param {FlowchartStep} step @param {State} state @returns {FlowchartStep[]} */
function stepsPassed(step, state) {
  if (!step.question) return [step];
  const { feature, column, bound, emptyIsLow } = step.question;
  if (!(state.bought[feature] || state.unavailable[feature])) return [step];
  const isLow = Number.isNaN(state.x[column]) ? emptyIsLow : state.x[column] <= bound;
  return [step, ...stepsPassed(step.branches[isLow ? 0 : 1], state)];
}

/** @param {FlowchartData} chart @returns {Policy} */
export const flowchartPolicy = (chart) => (state, bill) =>
  stepsPassed(chart.start, state)
    .flatMap((step) => step.order)
    .find((feature) => bill.offers[feature] < Infinity) ?? STOP;

/** @param {FlowchartData} chart @returns {Predictor} */
export const flowchartPredictor = (chart) => (state) =>
  stepsPassed(chart.start, state).reverse()[0].prediction;
