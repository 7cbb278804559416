// Errors that a user can act on. This follows core/errors.py.

import { argmax } from "./arrays.mjs";

const SHOWN_CHOICES = 6;
const LEAST_LIKENESS = 0.5; // of a name that is suggested

/** What `step` throws. It has the fields of the server's answer to a bad request. */
export class TafaError extends Error {
  /** @param {string} cause @param {string | null} feature */
  constructor(cause, code = "invalid", feature = null, message = cause) {
    super(message);
    this.name = "TafaError";
    this.code = code;
    this.feature = feature;
    this.cause = cause;
  }
}

/** Describe an unknown name, with the nearest valid one if that is near, or else with some.
 * @param {string} what @param {string} name @param {string[]} valid */
export function unknown(what, name, valid) {
  const byLower = new Map(valid.map((each) => [each.toLowerCase(), each]));
  const keys = [...byLower.keys()].sort().reverse();
  const likeness = keys.map(
    (key) => (2 * matching(key, name.toLowerCase())) / (key.length + name.length),
  );
  const best = argmax(likeness);
  if (likeness[best] >= LEAST_LIKENESS) {
    return `unknown ${what} '${name}'; did you mean '${byLower.get(keys[best])}'?`;
  }
  const choices = [...byLower.values()].map((each) => `'${each}'`);
  const more = choices.length > SHOWN_CHOICES ? ", ..." : "";
  const listed = choices.slice(0, SHOWN_CHOICES).join(", ") + more;
  return `unknown ${what} '${name}'; ${listed ? `it can be ${listed}` : "none is allowed here"}`;
}

/** Count the letters of the longest common run, and of those on its two sides, as difflib does.
 * @param {string} one @param {string} other @returns {number} */
function matching(one, other) {
  let [first, second, longest] = [0, 0, 0];
  for (let i = 0; i < one.length; i++) {
    for (let j = 0; j < other.length; j++) {
      let size = 0;
      while (i + size < one.length && one[i + size] === other[j + size]) size++;
      if (size > longest) [first, second, longest] = [i, j, size];
    }
  }
  if (!longest) return 0;
  const before = matching(one.slice(0, first), other.slice(0, second));
  return before + longest + matching(one.slice(first + longest), other.slice(second + longest));
}
