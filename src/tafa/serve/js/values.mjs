// Reads one value of a feature as its column was read, and encodes it for the model.
// This follows of_levels.py, of_numbers.py and encoding.py in runtime/values/.

import {
  DAY,
  HOUR,
  MOST_DAYS,
  parseDate,
  parseDayNumber,
  parseSeconds,
  showDate,
  showSeconds,
} from "./dates.mjs";
import { TafaError, unknown } from "./errors.mjs";
import { PLAIN_NUMBER, parseAmount, withoutBound } from "./numbers.mjs";
import { general, plainNumber, quoted } from "./text.mjs";
import { EMPTY, EMPTY_AMONG_NUMBERS, level, loosely, tidy } from "./words.mjs";

const YES_OR_NO = new Map(Object.entries({ True: "1", False: "0", 1: "True", 0: "False" }));
/** @type {Record<string, number>} in seconds */
const TIME_UNITS = { date: DAY, time: HOUR, duration: DAY };
const FLOAT32_BLUR = 1e-7;

/** Return the value, or null if it is empty, and add any doubt about it to `remarks`.
 * @param {FeatureData} feature @param {Given} given @param {string[]} remarks @returns {Value} */
export function readValue(feature, given, remarks) {
  if (given === null || Number.isNaN(given)) return null;
  try {
    if (feature.kind === "category") return readLevel(feature, given);
    return readNumber(feature, given, remarks);
  } catch (error) {
    if (!(error instanceof TafaError)) throw error;
    const { message, code } = error;
    throw new TafaError(message, code, feature.name, `column '${feature.name}': ${message}`);
  }
}

/** Write a value that has been read into the feature's columns of `x`.
 * @param {FeatureData} feature @param {Value} value @param {Float32Array} x */
export function encodeValue(feature, value, x) {
  const { start, end } = feature;
  if (value === null) {
    x.fill(NaN, start, end);
  } else if (feature.kind === "category") {
    const named = feature.levels.indexOf(String(value));
    encodeLevel(feature, named < 0 ? feature.levels.indexOf(null) : named, x);
  } else {
    x.set(
      feature.knots.map(([xs, ys]) => interpolate(Number(value), xs, ys)),
      start,
    );
  }
}

/** Each column of an ordered category says "at least this level".
 * @param {CategoryData} feature @param {number} place @param {Float32Array} x */
export function encodeLevel({ start, end, isOrdered }, place, x) {
  x.fill(0, start, end).fill(1, isOrdered ? start : start + place, start + place + 1);
}

/** @param {number} value @param {number[]} xs @param {number[]} ys */
function interpolate(value, xs, ys) {
  const at = xs.findIndex((knot) => knot > value);
  if (at <= 0) return ys[at ? ys.length - 1 : 0];
  return ((ys[at] - ys[at - 1]) / (xs[at] - xs[at - 1])) * (value - xs[at - 1]) + ys[at - 1];
}

/** @param {CategoryData} feature @param {string | number | boolean} given */
function readLevel({ levels, markers }, given) {
  const text = typeof given === "string" ? tidy(given) : level(String(given));
  if (markers.includes(text) || markers.includes(level(text))) return null;
  for (const spelt of [text, level(text), YES_OR_NO.get(level(text))]) {
    if (spelt !== undefined && levels.includes(spelt)) return spelt;
  }
  if (EMPTY.has(text)) return null;
  const named = levels.filter((each) => each !== null);
  const alike = named.filter((each) => areAlike(each, text));
  if (alike.length > 1) {
    throw new TafaError(`${quoted(text)} could be ${alike.map(quoted).join(" or ")}`, "ambiguous");
  }
  if (!alike.length && !levels.includes(null)) {
    throw new TafaError(unknown("level", text, named), "unknown_level");
  }
  return alike[0] ?? text;
}

/** Equal but for letter case, or as numbers: 501 has lost the zeros of 00501.
 * @param {string} known @param {string} text */
function areAlike(known, text) {
  if (loosely(known) === loosely(text)) return true;
  if (!(PLAIN_NUMBER.test(known) && PLAIN_NUMBER.test(text))) return false;
  if (/^0\d+$/.test(known) && /^0\d+$/.test(text)) return false; // Their zeros differ.
  const blur = +known % 1 ? FLOAT32_BLUR : 0;
  return Math.abs(+known - +text) <= blur * Math.max(Math.abs(+known), Math.abs(+text));
}

/** @param {NumberData} column @param {string | number | boolean} given @param {string[]} remarks */
function readNumber(column, given, remarks) {
  let number = typeof given === "string" ? numberIn(column, tidy(given), remarks) : Number(given);
  if (Number.isNaN(number) || column.emptyNumbers.includes(number)) return null;
  if (!Number.isFinite(number)) throw new TafaError("a value is infinite", "infinite");
  if (column.kind === "date") number = asDay(column, number);
  if (column.unit === "%" && !String(given).includes("%")) checkFraction(column, number, remarks);
  if (!isNear(column, number)) {
    const far = `is far outside the training values, ${column.hint}, and counts as the nearer end`;
    remarks.push(`'${column.name}': ${showNumber(column, number)} ${far}`);
  }
  return number;
}

/** @param {NumberData} column @param {string} text @param {string[]} remarks */
function numberIn(column, text, remarks) {
  const { kind, unit } = column;
  if (EMPTY_AMONG_NUMBERS.has(text) || column.markers.includes(text)) return NaN;
  const moment = kind === "number" ? null : momentIn(column, text);
  if (moment !== null) return moment;
  if (/^(true|false)$/i.test(text) && column.low === 0 && column.high === 1) {
    return Number(text.toLowerCase() === "true");
  }
  const bare = withoutBound(text);
  const amount = kind === "duration" ? null : amountIn(column, bare);
  if (!amount) {
    const example = `${kind} such as ${showNumber(column, column.high)}`;
    const wanted = kind in TIME_UNITS ? example : "number";
    throw new TafaError(`${quoted(text)} is not a ${wanted}`, "wrong_kind");
  }
  if (amount.unit && kind !== "any" && !isSameUnit(amount.unit, unit)) {
    const has = `the column ${unit ? `is in '${unit}'` : "has no unit"}, as in ${column.hint}`;
    throw new TafaError(`${quoted(text)} is in '${amount.unit}', but ${has}`, "wrong_unit");
  }
  if (bare !== text) remarks.push(`'${column.name}': ${quoted(text)} is read as ${bare}`);
  return amount.number;
}

/** @param {NumberData} column @param {string} text */
function momentIn({ kind, dateOrder }, text) {
  if (kind === "date" || kind === "any") {
    const day = parseDate(text, dateOrder);
    if (day !== null || kind === "date") return day;
  }
  const seconds = parseSeconds(text);
  return seconds && seconds / (TIME_UNITS[kind] ?? HOUR);
}

/** A text that only one decimal mark fits overrules the column's own mark.
 * @param {NumberData} column @param {string} text */
function amountIn({ decimal }, text) {
  const [point, comma] = [parseAmount(text, "."), parseAmount(text, ",")];
  if (!(point && comma)) return point ?? comma;
  if (decimal === null && text.includes(",") && point.number !== comma.number) {
    const ways = `${general(point.number)} or ${general(comma.number)}`;
    throw new TafaError(`${quoted(text)} can be read in two ways; write ${ways}`, "ambiguous");
  }
  return decimal === "," ? comma : point;
}

/** A bare number may count days from 1970, or be 20240131, or be a spreadsheet's serial.
 * @param {NumberData} column @param {number} number */
function asDay(column, number) {
  const day = isNear(column, number) ? null : parseDayNumber(plainNumber(number));
  if (day !== null && Math.abs(day - column.high) < Math.abs(number - column.high)) return day;
  if (Math.abs(number) <= MOST_DAYS) return number;
  const example = showNumber(column, column.high);
  throw new TafaError(`${plainNumber(number)} is not a date such as ${example}`, "wrong_kind");
}

/** In a column of percentages, a bare number is a fraction.
 * @param {NumberData} column @param {number} number @param {string[]} remarks */
function checkFraction(column, number, remarks) {
  const shown = plainNumber(number);
  if (!isNear(column, number) && isNear(column, number / 100)) {
    const cure = `write ${shown}% or ${plainNumber(number / 100)}`;
    throw new TafaError(`${shown} has no %, but the column is in percent; ${cure}`, "wrong_unit");
  }
  if (number >= 1 && column.low <= number / 100 && number / 100 <= column.high) {
    const read = showNumber(column, number);
    remarks.push(`'${column.name}': ${shown} has no %, and is read as ${read}`);
  }
}

/** @param {NumberData} column @param {number} number */
const isNear = ({ reach }, number) => reach[0] <= number && number <= reach[1];

/** Write it as the table would.
 * @param {NumberData} column @param {number} number */
function showNumber({ kind, unit, decimal }, number) {
  if (kind === "date") return showDate(number);
  if (kind in TIME_UNITS) return showSeconds(number * TIME_UNITS[kind]);
  const digits = plainNumber(unit === "%" ? 100 * number : number, 15);
  const text = decimal === "," ? digits.replace(".", ",") : digits;
  return unit === "" || unit === "%" ? text + unit : `${text} ${unit}`;
}

/** Letter case is free, but mU is not MU.
 * @param {string} one @param {string} other */
function isSameUnit(one, other) {
  const isMega = one !== other && /^[mM]\p{Lu}/u.test(one) && one.slice(1) === other.slice(1);
  return loosely(one) === loosely(other) && !isMega;
}
