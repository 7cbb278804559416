// The default's networks. This follows networks/network.py and runtime/committee.py.
// Python computes them in single precision, so each layer is rounded to that here.

import { clip, normalised, unpack } from "./arrays.mjs";

const LEAST_LOGIT = -30;

/** Dense layers with a ReLU between each two, once for each member.
 * @param {NetworkData} data @returns {(member: number, inputs: Float32Array) => Float32Array} */
export function networkOf({ widths, ...data }) {
  const layers = data.weights.map((weights, depth) => {
    const least = depth + 1 < data.weights.length ? 0 : -Infinity;
    return new Layer(unpack(weights), unpack(data.biases[depth]), widths.slice(depth), least);
  });
  return (member, inputs) => layers.reduce((x, layer) => layer.apply(member, x), inputs);
}

class Layer {
  /** @param {ArrayLike<number>} weights @param {ArrayLike<number>} biases
   * @param {number[]} widths of its inputs and its outputs @param {number} least of an output */
  constructor(weights, biases, [inputs, outputs], least) {
    this.weights = weights;
    this.biases = biases;
    this.least = least;
    this.values = new Float64Array(inputs);
    this.rows = new Int32Array(inputs);
    this.outputs = new Float32Array(outputs);
  }

  /** The next call overwrites the result.
   * @param {number} member @param {Float32Array} x @returns {Float32Array} */
  apply(member, x) {
    const { weights, biases, least, values, rows, outputs } = this;
    const width = outputs.length;
    let count = 0;
    for (let i = 0; i < x.length; i++) {
      if (x[i] === 0) continue; // Most features are hidden, and half of the units are off.
      values[count] = x[i];
      rows[count++] = (member * x.length + i) * width;
    }
    // Four sums at once are about three times as fast. The last four may overlap those before.
    for (let next = 0; next < width; next += 4) {
      const j = Math.max(Math.min(next, width - 4), 0);
      let a = 0;
      let b = 0;
      let c = 0;
      let d = 0;
      for (let k = 0; k < count; k++) {
        const value = values[k];
        const at = rows[k] + j;
        a += value * weights[at];
        b += value * weights[at + 1];
        c += value * weights[at + 2];
        d += value * weights[at + 3];
      }
      outputs[j] = a;
      outputs[j + 1] = b;
      outputs[j + 2] = c;
      outputs[j + 3] = d;
    }
    for (let j = 0; j < width; j++) {
      outputs[j] = Math.max(outputs[j] + biases[member * width + j], least);
    }
    return outputs;
  }
}

export class Committee {
  /** @param {CommitteeData} data @param {FeatureData[]} features */
  constructor({ task, inputs, network }, features) {
    this.task = task;
    this.features = features;
    this.members = network.members;
    this.network = networkOf(network);
    this.source = unpack(inputs.source);
    this.slope = unpack(inputs.slope);
    this.low = unpack(inputs.low);
    this.high = unpack(inputs.high);
  }

  /** An input is a column, a flag, or a ramp across a threshold. It is 0 while it is hidden.
   * @param {State} state */
  inputs({ x, bought }) {
    const { features, source, slope, low, high } = this;
    const seen = new Float32Array(x.length + 2 * bought.length);
    for (let column = 0; column < x.length; column++) seen[column] = x[column] || 0;
    for (let j = 0; j < features.length; j++) {
      seen[x.length + j] = Number.isNaN(x[features[j].start]) ? 0 : 1;
    }
    seen.set(bought, x.length + bought.length);
    const inputs = new Float32Array(source.length);
    for (let i = 0; i < inputs.length; i++) {
      const scaled = Math.fround(seen[source[i]] * slope[i]);
      inputs[i] = clip(scaled, low[i], high[i]) - clip(0, low[i], high[i]);
    }
    return inputs;
  }

  /** Return each member's prediction.
   * @param {Float32Array} inputs */
  votes(inputs) {
    return Array.from({ length: this.members }, (_, member) => {
      const raw = Array.from(this.network(member, inputs));
      if (!this.task.classes) return [raw[0], Math.exp(clip(raw[1], -12, 3))];
      const most = Math.max(...raw);
      return normalised(raw.map((each) => Math.exp(Math.max(each - most, LEAST_LOGIT))));
    });
  }
}
