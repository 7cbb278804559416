// Dates as days since 1970-01-01, and times as seconds. This follows runtime/values/dates.py.

import { clip } from "./arrays.mjs";

export const HOUR = 3600;
export const DAY = 86400;
export const MOST_DAYS = 100_000; // from 1970, for a date
const SPREADSHEET_EPOCH = 25569; // the serial number of 1970-01-01
const FIRST_SHORT_YEAR = 69; // Two digits mean a year from 1969 to 2068.
const MONTHS =
  "january february march april may june july august september october november december".split(
    " ",
  );
const DAY_FORMS = [
  String.raw`\d{1,4}(?<mark>[-/.]) ?\d\d?\k<mark> ?\d{1,4}|\d{4}-\d\d`,
  String.raw`\d\d?\.?[- /]?[a-z]{3,9}\.?[- /]?\d{2,4}|[a-z]{3,9}\.? \d\d?,? \d{4}`,
];
const MOMENT = new RegExp(`^(?<day>${DAY_FORMS.join("|")})(?:(?:T|,? )(?<clock>.+))?$`, "i");
const CLOCK =
  /^([01]?\d|2[0-4])(?::|\.(?=\d\d\.))([0-5]\d)(?:[:.]([0-5]\d(?:\.\d+)?))? ?([ap]m)? ?(?:Z|UTC|([-+])(\d\d):?(\d\d)?)?$/i;
const DURATION = /^(-?)(?:(\d+) days?,? \+?)?(\d+):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?$/;

// A form has a letter for each word of a date. They mean what they do to `strptime`.
const UNAMBIGUOUS = ["Ymd", "Ym", "dbY", "dBY", "dby", "bdY", "BdY"];
/** @type {Record<string, string[]>} */
const ORDERS = { dmy: ["dmY", "dmy"], mdy: ["mdY", "mdy"] };
/** @type {Record<string, (word: string) => object>} Each gives NaN or 0 for a word that is wrong. */
const DATE_WORDS = {
  Y: (word) => ({ year: word.length === 4 ? +word : NaN }),
  y: (word) => ({ year: word.length === 2 ? +word + (+word < FIRST_SHORT_YEAR ? 2000 : 1900) : 0 }),
  m: (word) => ({ month: word.length <= 2 ? +word : NaN }),
  b: (word) => ({ month: MONTHS.findIndex((name) => name.slice(0, 3) === word) + 1 }),
  B: (word) => ({ month: MONTHS.indexOf(word) + 1 }),
  d: (word) => ({ day: word.length <= 2 ? +word : NaN }),
};

/** Without an `order`, the text must show by itself which number is the day.
 * @param {string} text @param {string | null} order */
export function parseDate(text, order) {
  const moment = MOMENT.exec(text)?.groups;
  if (!moment) return null;
  const [dmy, mdy] = [parseDay(moment.day, "dmy"), parseDay(moment.day, "mdy")];
  const isOpen = dmy !== null && mdy !== null && moment.mark !== ".";
  const day = order || isOpen ? parseDay(moment.day, order) : (dmy ?? mdy);
  const seconds = moment.clock ? parseClock(moment.clock) : 0;
  return day === null || seconds === null ? null : (day * DAY + seconds) / DAY;
}

/** @param {string} text @param {string | null} order */
function parseDay(text, order) {
  const words = text.toLowerCase().match(/\d+|[a-z]+/g) ?? [];
  for (const form of [...UNAMBIGUOUS, ...(order ? ORDERS[order] : [])]) {
    if (form.length !== words.length) continue;
    const parts = words.map((word, at) => DATE_WORDS[form[at]](word));
    const { year, month, day } = Object.assign({ day: 1 }, ...parts);
    const date = new Date(0);
    date.setUTCFullYear(year, month - 1, day);
    if (year && date.getUTCMonth() === month - 1 && date.getUTCDate() === day) {
      return date.getTime() / 1000 / DAY;
    }
  }
  return null;
}

/** @param {string} text */
function parseClock(text) {
  const clock = CLOCK.exec(text);
  if (!clock) return null;
  const [, hour, minute, second = 0, half, sign, zoneHour = 0, zoneMinute = 0] = clock;
  const hours = half ? (+hour % 12) + (half.toLowerCase() === "pm" ? 12 : 0) : +hour;
  const zone = (+zoneHour * HOUR + +zoneMinute * 60) * (sign === "-" ? -1 : 1);
  return hours * HOUR + +minute * 60 + +second - zone;
}

/** Read a time of day, or a duration such as 26:30.
 * @param {string} text */
export function parseSeconds(text) {
  const duration = DURATION.exec(text);
  if (!duration) return parseClock(text);
  const [, sign, days = "0", hours, minutes, seconds = 0] = duration;
  const clock = +hours * HOUR + +minutes * 60 + +seconds;
  // Python writes an hour less than nothing as '-1 day, 23:00:00'.
  return Number(sign + days) * DAY + (sign && days === "0" ? -clock : clock);
}

/** 20240131, or a spreadsheet's serial number.
 * @param {string} text */
export function parseDayNumber(text) {
  if (/^\d{8}$/.test(text)) return parseDay(text.replace(/(....)(..)/, "$1 $2 "), null);
  return /^\d{5}(\.\d+)?$/.test(text) ? Number(text) - SPREADSHEET_EPOCH : null;
}

/** @param {number} seconds */
export function showSeconds(seconds) {
  const micro = Math.round(Math.min(Math.abs(seconds), MOST_DAYS * DAY) * 1e6);
  const [minutes, rest] = [Math.floor(micro / 60e6), (micro % 60e6) / 1e6];
  const tail = rest ? `:${rest.toFixed(6).padStart(9, "0")}`.replace(/\.?0*$/, "") : "";
  const hours = `${seconds < 0 ? "-" : ""}${Math.floor(minutes / 60)}`;
  return `${hours}:${String(minutes % 60).padStart(2, "0")}${tail}`;
}

/** @param {number} days */
export function showDate(days) {
  const moment = Number((clip(days, -700_000, 2_900_000) * DAY).toFixed(5));
  const day = Math.floor(moment / DAY);
  const seconds = moment - day * DAY;
  const clock = seconds ? ` ${seconds < 10 * HOUR ? "0" : ""}${showSeconds(seconds)}` : "";
  return new Date(day * DAY * 1000).toISOString().slice(0, 10) + clock;
}
