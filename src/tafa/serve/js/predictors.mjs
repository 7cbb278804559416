// The default's predictors. This follows committee.py, linear.py, trees.py and blend.py in runtime/.

import { normalised, sum, times, unpack } from "./arrays.mjs";
import { fromRaw, MIN_PROBABILITY } from "./target.mjs";

const LEAF = -1;

/** @param {import("./networks.mjs").Committee} committee @returns {Predictor} */
export const voting = (committee) => (state) => {
  const votes = committee.votes(committee.inputs(state));
  return votes[0].map((_, output) => sum(votes.map((vote) => vote[output])) / votes.length);
};

/** @param {BlendData} data @param {Predictor[]} members @param {TaskData} task
 * @returns {Predictor} */
export function blendOf({ weights, power }, members, task) {
  return (state) => {
    const predictions = members.map((predict) => predict(state));
    const mean = times(weights, predictions);
    if (!task.classes) return [mean[0], mean[1] ** power];
    return normalised(mean.map((chance) => Math.max(chance, MIN_PROBABILITY) ** power));
  };
}

/** Linear discriminant analysis or ridge regression, on the columns that are present.
 * @param {GaussianData} data @param {TaskData} task @returns {Predictor} */
export function gaussianOf({ baseline, ...data }, task) {
  const [centre, effects, covariance] = [data.centre, data.effects, data.covariance].map(unpack);
  const lower = new Float64Array(covariance.length); // the Cholesky factor, laid out alike
  const [own, white] = [new Float64Array(centre.length), new Float64Array(centre.length)];
  /** @param {number} row */
  const startOf = (row) => (row * (row + 1)) / 2;

  /** Solve `lower` × result = `vector` in place, for its first `count` entries from `start`.
   * @param {Float64Array} vector @param {number} start @param {number} count */
  function whiten(vector, start, count) {
    for (let i = 0, row = 0; i < count; row += ++i) {
      let left = vector[start + i];
      for (let k = 0; k < i; k++) left -= lower[row + k] * vector[start + k];
      vector[start + i] = left / lower[row + i];
    }
  }

  return ({ x }) => {
    const columns = [];
    for (let column = 0; column < x.length; column++) {
      if (!Number.isNaN(x[column])) columns.push(column);
    }
    for (let i = 0; i < columns.length; i++) {
      const [row, source] = [startOf(i), startOf(columns[i])];
      for (let j = 0; j <= i; j++) lower[row + j] = covariance[source + columns[j]];
      whiten(lower, row, i);
      for (let j = 0; j < i; j++) lower[row + i] -= lower[row + j] ** 2;
      lower[row + i] = Math.sqrt(lower[row + i]);
      own[i] = x[columns[i]] - centre[columns[i]];
    }
    whiten(own, 0, columns.length);
    const logits = [];
    for (let start = 0; start < effects.length; start += x.length) {
      for (let i = 0; i < columns.length; i++) white[i] = effects[start + columns[i]];
      whiten(white, 0, columns.length);
      let [fit, norm] = [0, 0];
      for (let i = 0; i < columns.length; i++) {
        fit += white[i] * own[i];
        norm += white[i] * white[i];
      }
      if (!task.classes) return [baseline[0] + fit, Math.max(baseline[1] - norm, 1e-6)];
      logits.push(fit - norm / 2);
    }
    return fromRaw(
      task,
      logits.map((logit, label) => baseline[label] + logit),
    );
  };
}

/** Boosted trees. A feature that was not bought counts as empty.
 * @param {TreesData} data @param {TaskData} task @returns {Predictor} */
export function treesOf(data, task) {
  const { roots, column, value, right } = linkedNodes(data);
  const outputs = unpack(data.outputs);
  return ({ x }) => {
    // A node that sends a blank to the left reads the second copy of its column.
    const both = new Float32Array(2 * x.length);
    for (let at = 0; at < x.length; at++) {
      both[2 * at] = Number.isNaN(x[at]) ? Infinity : x[at];
      both[2 * at + 1] = Number.isNaN(x[at]) ? -Infinity : x[at];
    }
    const raw = new Float64Array(data.baseline);
    for (let tree = 0; tree < roots.length; tree++) {
      let at = roots[tree];
      while (column[at] !== LEAF) at = both[column[at]] > value[at] ? right[at] : at + 1;
      raw[outputs[tree]] += value[at];
    }
    return fromRaw(task, Array.from(raw));
  };
}

/** Lay out all the nodes, each with the place of its right child. Its left child is the next.
 * @param {TreesData} data */
function linkedNodes({ outputs, splits, leaves, columns, thresholds }) {
  const [codes, ends, sources, bounds] = [splits, leaves, columns, thresholds].map(unpack);
  const size = codes.length + ends.length;
  const [column, right] = [new Int32Array(size), new Int32Array(size)];
  const value = new Float32Array(size);
  let [nextNode, nextSplit, nextLeaf] = [0, 0, 0];

  /** Read one subtree, and return its place.
   * @param {number} isLeaf */
  function read(isLeaf) {
    const at = nextNode++;
    if (isLeaf) {
      column[at] = LEAF;
      value[at] = ends[nextLeaf++];
    } else {
      const code = codes[nextSplit++];
      column[at] = sources[code >> 2];
      value[at] = bounds[code >> 2];
      read(code & 1);
      right[at] = read(code & 2);
    }
    return at;
  }

  return {
    roots: Int32Array.from({ length: outputs.length }, () => read(0)),
    column,
    value,
    right,
  };
}
