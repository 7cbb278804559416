// Builds a model from what `packing.py` wrote.

import { TafaError, unknown } from "./errors.mjs";
import { flowchartPolicy, flowchartPredictor } from "./flowchart.mjs";
import { Committee } from "./networks.mjs";
import { atOldPrices, lookaheadOf } from "./policies.mjs";
import { blendOf, gaussianOf, treesOf, voting } from "./predictors.mjs";
import { folded, tidy } from "./words.mjs";

export class Model {
  /** @param {ModelData} data */
  constructor(data) {
    this.data = data;
    this.names = data.features.map((feature) => feature.name);
    this.numbers = new Map(this.names.map((name, number) => [name, number]));
    this.policy = this.policyOf(data.parts[data.policy]);
    this.predictor = this.predictorOf(data.parts[data.predictor]);
  }

  /** Find a feature by its name, where letter case and spacing need not match.
   * @param {string} name */
  numberOf(name) {
    const exact = this.numbers.get(name);
    if (exact !== undefined) return exact;
    const alike = this.names.filter((other) => folded(tidy(other)) === folded(tidy(name)));
    if (alike.length === 1) return this.names.indexOf(alike[0]);
    throw new TafaError(unknown("feature", name, this.names), "unknown_name", name);
  }

  /** @param {PartData} part @returns {Policy} */
  policyOf(part) {
    const { parts, features } = this.data;
    if (part.kind === "flowchart") return flowchartPolicy(part);
    if (part.kind === "old-prices") return atOldPrices(part, this.policyOf(parts[part.inner]));
    if (part.kind !== "lookahead") throw new TypeError(`a ${part.kind} is no policy`);
    const guide = /** @type {CommitteeData} */ (parts[part.guide]);
    return lookaheadOf(part, new Committee(guide, features));
  }

  /** @param {PartData} part @returns {Predictor} */
  predictorOf(part) {
    const { parts, features, target } = this.data;
    if (part.kind === "flowchart") return flowchartPredictor(part);
    if (part.kind === "committee") return voting(new Committee(part, features));
    if (part.kind === "gaussian") return gaussianOf(part, target.task);
    if (part.kind === "trees") return treesOf(part, target.task);
    if (part.kind !== "blend") throw new TypeError(`a ${part.kind} is no predictor`);
    const members = part.members.map((number) => this.predictorOf(parts[number]));
    return blendOf(part, members, target.task);
  }
}
