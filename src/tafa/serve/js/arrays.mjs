// Unpacks a model's arrays, and has the few operations on them that JavaScript lacks.

// Python's digits for base 85, but with "." for "<", which could end a page's script.
const DIGITS =
  "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;.=>?@^_`{|}~";
const DIGIT_VALUES = Uint8Array.from({ length: 128 }, (_, code) =>
  DIGITS.indexOf(String.fromCharCode(code)),
);
const ARRAY_TYPES = {
  u1: Uint8Array,
  u2: Uint16Array,
  u4: Uint32Array,
  f4: Float32Array,
  f8: Float64Array,
};

/** Five digits make four bytes.
 * @param {ArrayData} data */
export function unpack({ type, length, text }) {
  const bytes = new DataView(new ArrayBuffer((text.length / 5) * 4));
  for (let group = 0; group < text.length / 5; group++) {
    let word = 0;
    for (let at = 5 * group; at < 5 * group + 5; at++) {
      word = word * 85 + DIGIT_VALUES[text.charCodeAt(at)];
    }
    bytes.setUint32(4 * group, word);
  }
  return new ARRAY_TYPES[type](bytes.buffer, 0, length);
}

/** @param {number[]} values */
export const sum = (values) => values.reduce((total, value) => total + value, 0);

/** Of equal values it takes the first, as NumPy does.
 * @param {ArrayLike<number>} values */
export function argmax(values) {
  let best = 0;
  for (let at = 1; at < values.length; at++) if (values[at] > values[best]) best = at;
  return best;
}

/** @param {number} value @param {number} low @param {number} high */
export const clip = (value, low, high) => Math.min(Math.max(value, low), high);

/** @param {number[]} odds */
export function normalised(odds) {
  const total = sum(odds);
  return odds.map((each) => each / total);
}

/** @param {number[]} row @param {number[][]} matrix */
export const times = (row, matrix) =>
  matrix[0].map((_, column) => sum(row.map((each, at) => each * matrix[at][column])));
