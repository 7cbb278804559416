// Figures as text, written as Python writes them. This follows core/text.py.

/** Python rounds an exact half to the even digit, and `toFixed` rounds it up.
 * @param {number} value @param {number} decimals */
function fixed(value, decimals) {
  const isHalf = Math.abs(value * 2 ** (decimals + 1)) % 2 === 1;
  const scale = 10 ** decimals;
  return (isHalf ? (2 * Math.round((value * scale) / 2)) / scale : value).toFixed(decimals);
}

/** Python's format "g".
 * @param {number} value */
export function general(value, digits = 6) {
  const [mantissa, exponent] = value.toExponential(digits - 1).split("e");
  const power = Number(exponent);
  if (power >= -4 && power < digits) return String(Number(fixed(value, digits - 1 - power)));
  return `${Number(mantissa)}e${exponent[0]}${exponent.slice(1).padStart(2, "0")}`;
}

/** @param {number} amount */
export function money(amount) {
  if (amount < 0.1 && amount !== 0) return general(amount, 2);
  return fixed(amount, 2).replace(/\B(?=(\d{3})+\.)/g, ",");
}

/** @param {number} share */
export function percent(share) {
  if ((share >= 0.0095 && share <= 0.9905) || share === 0 || share === 1) {
    return `${fixed(100 * share, 0)}%`;
  }
  return share < 0.001 ? "<0.1%" : share > 0.999 ? ">99.9%" : `${fixed(100 * share, 1)}%`;
}

/** With no exponent, and no digits from rounding.
 * @param {number} value */
export function plainNumber(value, digits = 10) {
  const short = Number(value.toPrecision(digits));
  if (Object.is(value, -0)) return "-0";
  if (!String(short).includes("e")) return String(short);
  return short.toLocaleString("en-US", { useGrouping: false, maximumSignificantDigits: digits });
}

/** To the second digit of `spread`.
 * @param {number} value @param {number} spread */
export function rounded(value, spread) {
  const unit = 10 ** (Math.floor(Math.log10(spread || 1)) - 1);
  return plainNumber(Math.round(value / unit) * unit);
}

/** @param {string} text */
export const quoted = (text) => (text.length <= 60 ? `'${text}'` : `'${text.slice(0, 57)}...'`);
