// The shapes that the modules share. `packing.py` writes those whose names end in `Data`.

/** A value that has been read: a number, a level, or null if it is empty. */
type Value = number | string | null;
type Given = Value | boolean;
/** A 1 or a 0 for each feature. */
type Mask = Uint8Array;

interface StepRequest {
  /** Each is paid for. Null is a test that came back empty. */
  results: Record<string, Given>;
  /** These are free. */
  known?: Record<string, Given> | null;
  unavailable?: string[] | null;
  /** The model that the case began with. Any other refuses the request. */
  model?: string | null;
}

interface StepAnswer {
  done: boolean;
  order: string[];
  prediction: Given;
  probabilities: Record<string, number> | null;
  interval: number[] | null;
  cost: number;
  reason: string;
  features: string[];
  remarks: string[];
  model: string;
}

/** What `description.py` says of a model. */
interface Description {
  model: string;
  target: string | null;
  classes: Given[];
  further_answers: string[];
  max_rounds: number | null;
  max_cost: number | null;
  features: FeatureDescription[];
}

interface FeatureDescription {
  name: string;
  question: string | null;
  kind: "category" | "number" | "date" | "time" | "duration";
  levels: string[];
  takes_other_levels: boolean;
  unit: string | null;
  usual: (number | string)[] | null;
  hint: string | null;
  price: number;
  panel: { name: string; fee: number } | null;
  requires: string[];
}

/** What a person says to a question. */
type Reply = { kind: "value"; text: string } | { kind: "empty" | "unavailable" };

/** What a case has revealed. A hidden or empty column is NaN. */
interface State {
  x: Float32Array;
  bought: Mask;
  unavailable: Mask;
  /** This one included, if tests are ordered in rounds. */
  roundsLeft: number | null;
}

interface Bill {
  /** The next price of each feature, or Infinity if it is not on offer. */
  offers: Float64Array;
  paid: Mask;
}

/** It gives the chance of each class, or the mean and variance of a standardised number. */
type Predictor = (state: State) => number[];
/** It gives a feature that is on offer, or STOP. */
type Policy = (state: State, bill: Bill) => number;

/** The bytes of a little-endian array, as base 85. */
interface ArrayData {
  type: "u1" | "u2" | "u4" | "f4" | "f8";
  length: number;
  text: string;
}

interface ModelData {
  identity: string;
  features: FeatureData[];
  prices: PricesData;
  target: TargetData;
  maxRounds: number | null;
  isProtocol: boolean;
  /** The policy and the predictor refer to these by number, so that each stands once. */
  parts: PartData[];
  policy: number;
  predictor: number;
}

type FeatureData = CategoryData | NumberData;

interface ColumnData {
  name: string;
  /** It owns the columns from `start` up to `end`. */
  start: number;
  end: number;
  /** The texts that the table used for an empty value. */
  markers: string[];
}

interface CategoryData extends ColumnData {
  kind: "category";
  /** Null stands for all the rarer ones. */
  levels: (string | null)[];
  isOrdered: boolean;
}

interface NumberData extends ColumnData {
  kind: "number" | "date" | "time" | "duration" | "any";
  unit: string;
  decimal: string | null;
  dateOrder: string | null;
  low: number;
  high: number;
  /** A number beyond these two is far from the training values. */
  reach: number[];
  hint: string;
  emptyNumbers: number[];
  /** For each column, the original values and their encodings. */
  knots: number[][][];
  /** The results that a reason tries. */
  usual: number[];
}

interface PricesData {
  price: number[];
  /** An index into `fee`, or -1. */
  panel: number[];
  fee: number[];
  cap: number;
  /** The cap, with room for rounding. */
  limit: number;
  requires: number[][];
}

interface TaskData {
  classes: number;
  /** By true class and answer, where errors have costs. */
  regrets: number[][] | null;
  /** Of the classes, where a recall is guaranteed. */
  weights: number[] | null;
}

interface TargetData {
  task: TaskData;
  /** The classes and then the further answers, and how Python writes each. */
  answers: Given[];
  labels: string[];
  offset: number;
  scale: number;
  isNeverNegative: boolean;
  errorCosts: number[][] | null;
  /** Each is a class, and the chance from which it is the answer. */
  floors: number[][];
  /** Of two classes, the one whose chance a reason gives. */
  watched: number | null;
  /** Half of a 90% interval, in predicted standard deviations. */
  conformity: number | null;
}

type PartData =
  | CommitteeData
  | GaussianData
  | TreesData
  | BlendData
  | FlowchartData
  | LookaheadData
  | OldPricesData;

interface NetworkData {
  members: number;
  /** Of the input, and then of each layer. */
  widths: number[];
  weights: ArrayData[];
  biases: ArrayData[];
}

interface CommitteeData {
  kind: "committee";
  task: TaskData;
  inputs: { source: ArrayData; slope: ArrayData; low: ArrayData; high: ArrayData };
  network: NetworkData;
}

interface GaussianData {
  kind: "gaussian";
  centre: ArrayData;
  effects: ArrayData;
  /** The lower triangle, row by row. */
  covariance: ArrayData;
  baseline: number[];
}

interface TreesData {
  kind: "trees";
  baseline: number[];
  /** The output that each tree adds to. */
  outputs: ArrayData;
  /** In preorder: 4 × its place in `columns`, + 1 if its left child is a leaf, + 2 if its right. */
  splits: ArrayData;
  leaves: ArrayData;
  /** Twice the column of each split, plus 1 if it sends a blank to the left. */
  columns: ArrayData;
  thresholds: ArrayData;
}

interface BlendData {
  kind: "blend";
  members: number[];
  weights: number[];
  power: number;
}

interface FlowchartData {
  kind: "flowchart";
  start: FlowchartStep;
}

interface FlowchartStep {
  order: number[];
  prediction: number[];
  question: { feature: number; column: number; bound: number; emptyIsLow: boolean } | null;
  branches: FlowchartStep[];
}

interface Rule {
  lam: number;
  foresight: number;
  hope: number;
  opening: number[];
  isFixed: boolean;
  idle: number[];
}

interface LookaheadData extends Rule {
  kind: "lookahead";
  guide: number;
  network: NetworkData;
  lamRange: number[];
  typicalPrice: number;
  blindLoss: number;
  fallbacks: (Rule & { feature: number })[];
}

interface OldPricesData {
  kind: "old-prices";
  inner: number;
  prices: PricesData;
}
