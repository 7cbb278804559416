// Numbers as people write them: 1,234.5 or 1.234,5 or (€12) or 71 kg.
// This follows runtime/values/numbers.py.

const CURRENCY = String.raw`[A-Z]{0,3}[$¢£¥\u20a0-\u20bf]|USD|EUR|GBP|CAD|AUD|CHF|JPY|CNY|INR|Rs\.?|kr\.?`;
const LETTER = String.raw`[\p{L}\p{Nl}\p{No}]`;
const UNIT = `%|(?!st$|nd$|rd$|th$)°?${LETTER}{1,10}(?:/${LETTER}{1,5})?`;
const FULL_WIDTH_SHIFT = 0xfee0;

/** @param {string} decimal @param {string} thousands */
function amountPattern(decimal, thousands) {
  const grouped = String.raw`[1-9]\d{0,2}(?:(?:,\d\d)+(?=,))?(?:[${thousands} ']\d{3})+`;
  const parts = [
    `^(?<sign>[-+])?(?:(?<before>${CURRENCY}) ?(?<inner>-)?)?`,
    String.raw`(?<whole>${grouped}|\d+|(?=[${decimal}]\d))`,
    String.raw`(?:[${decimal}](?<fraction>\d+)|[${decimal}]-)?`,
    String.raw`(?<exponent>(?:[eE][-+]?\d+)?)(?<trailing>-)?(?: ?(?<after>${CURRENCY}|${UNIT}))?$`,
  ];
  return new RegExp(parts.join(""), "u");
}

/** @type {Record<string, RegExp>} */
const AMOUNT = { ".": amountPattern(".", ","), ",": amountPattern(",", ".") };
export const PLAIN_NUMBER = /^-?\d+\.?\d*(?:[eE][-+]?\d+)?$/;

/** Return the number with its currency or unit, or null.
 * @param {string} text @param {string} decimal */
export function parseAmount(text, decimal) {
  const amount =
    decimal === "." && PLAIN_NUMBER.test(text)
      ? { number: Number(text), unit: "" }
      : dressedAmount(inAscii(text), decimal);
  if (!(amount && Number.isFinite(amount.number))) return null;
  return amount.unit === "%" ? { number: amount.number / 100, unit: "%" } : amount;
}

/** @param {string} text @param {string} decimal */
function dressedAmount(text, decimal) {
  const bracketed = /^\((.*)\)$/.exec(text);
  const parts = AMOUNT[decimal].exec(bracketed?.[1] ?? text)?.groups;
  if (!parts) return null;
  const size = Number(`${parts.whole.replace(/\D/g, "")}.${parts.fraction ?? 0}${parts.exponent}`);
  const isNegative = bracketed || [parts.sign, parts.inner, parts.trailing].includes("-");
  return { number: isNegative ? -size : size, unit: (parts.before ?? "") + (parts.after ?? "") };
}

/** @param {string} text */
const inAscii = (text) =>
  text
    .replace(/[\uff01-\uff5e]/g, (wide) =>
      String.fromCharCode(wide.charCodeAt(0) - FULL_WIDTH_SHIFT),
    )
    .replace(/[−–]/g, "-")
    .replace(/\u2019/g, "'");

/** A laboratory writes <0.5 for what it cannot measure.
 * @param {string} text */
export const withoutBound = (text) => text.replace(/^(?:[<>]=?|[≤≥]) ?/, "");
