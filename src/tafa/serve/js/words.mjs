// Which differences between two texts count. This follows runtime/values/text.py.

// Matched by case, because Na is sodium.
export const EMPTY = new Set([
  ...["", "?", "NA", "N/A", "n/a", "NaN", "nan", "NaT", "NULL", "null", "<NA>", "\\N"],
  ...["#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"],
]);
// Among words these can be answers of their own.
export const EMPTY_AMONG_NUMBERS = new Set([
  ...EMPTY,
  ...["-", "--", "–", "—", ".", "None", "na", "n.a.", "N.A.", "Null"],
]);
// biome-ignore lint/suspicious/noControlCharactersInRegex: It is there to remove them.
const INVISIBLE = /\x1b\[[0-9;]*m|[\x00-\x08\x0e-\x1b\x7f\u200b\u200e\u200f\ufeff]/g;

/** Remove the differences that nobody can see: spacing, control codes, split accents.
 * @param {string} text */
export const tidy = (text) =>
  text
    .replace(INVISIBLE, "")
    .normalize("NFC")
    .replace(/[\s\p{Cc}]+/gu, " ")
    .trim();

/** The way through capitals makes "ß" and "ss" one, as Python's `casefold` does.
 * @param {string} text */
export const folded = (text) => text.toUpperCase().toLowerCase();

/** Give one form to the spellings that were probably meant as one: 'Yes', 'yes' and 'yes.'.
 * @param {string} text */
export const loosely = (text) => folded(text.normalize("NFKC")).replace(/\.+$/, "");

/** Give one spelling to the values that a spreadsheet rewrites on saving: 3.0 and TRUE.
 * @param {string} text */
export function level(text) {
  const lower = text.toLowerCase();
  if (lower === "true" || lower === "false") return lower[0].toUpperCase() + lower.slice(1);
  return /^(-?\d+)\.0+$/.exec(text)?.[1] ?? text;
}
