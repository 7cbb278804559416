// The default's networks. This follows networks/network.py and runtime/committee.py.
// Python computes them in single precision, so each layer is rounded to that here.

import { clip, normalised, unpack } from "./arrays.mjs";

const LEAST_LOGIT = -30;

/** Dense layers with a ReLU between each two, once for each member.
 * @param {NetworkData} data @returns {(member: number, inputs: Float32Array) => Float32Array} */
export function networkOf({ widths, ...data }) {
  const [weights, biases] = [data.weights.map(unpack), data.biases.map(unpack)];
  const layers = widths.slice(1).map((width) => new Float32Array(width));
  const sums = new Float64Array(Math.max(...widths));
  return (member, inputs) => {
    let x = inputs;
    for (let depth = 0; depth < layers.length; depth++) {
      const [weight, bias, layer] = [weights[depth], biases[depth], layers[depth]];
      const [width, least] = [layer.length, depth + 1 < layers.length ? 0 : -Infinity];
      sums.fill(0);
      for (let i = 0; i < x.length; i++) {
        const value = x[i];
        if (value === 0) continue; // Most features are hidden, and half of the units are off.
        const row = (member * x.length + i) * width;
        for (let j = 0; j < width; j++) sums[j] += value * weight[row + j];
      }
      for (let j = 0; j < width; j++) {
        layer[j] = Math.max(Math.fround(sums[j]) + bias[member * width + j], least);
      }
      x = layer;
    }
    return x; // The next call overwrites it.
  };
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
