// What a set of features costs, and what a case may still buy. This follows core/prices.py.

export const STOP = -1;

/** @param {PricesData} prices @param {Mask} set */
function openPanels({ panel, fee }, set) {
  const isOpen = new Uint8Array(fee.length);
  for (let j = 0; j < set.length; j++) if (set[j] && panel[j] >= 0) isOpen[panel[j]] = 1;
  return isOpen;
}

/** @param {PricesData} prices @param {Mask} set */
export function costOf(prices, set) {
  const fees = openPanels(prices, set).reduce((total, is, at) => total + is * prices.fee[at], 0);
  return set.reduce((total, is, j) => total + is * prices.price[j], 0) + fees;
}

/** What each feature would add to the cost, with any panel fee that is still due.
 * @param {PricesData} prices @param {Mask} paid */
export function nextPrices(prices, paid) {
  const { panel, fee } = prices;
  const [isOpen, next] = [openPanels(prices, paid), new Float64Array(prices.price)];
  for (let j = 0; j < next.length; j++) {
    if (panel[j] >= 0 && !isOpen[panel[j]]) next[j] += fee[panel[j]];
  }
  return next;
}

/** An offer is what it takes to get a feature, with the prerequisites that it lacks.
 * @param {PricesData} prices @param {Mask} bought @param {Mask} paid @param {Mask} unavailable
 * @returns {Bill} */
export function billOf(prices, bought, paid, unavailable) {
  const [offers, cost] = [nextPrices(prices, paid), costOf(prices, paid)];
  for (let j = 0; j < offers.length; j++) {
    if (bought[j] || unavailable[j]) {
      offers[j] = Infinity;
    } else if (prices.requires[j].length) {
      const wanted = withPrerequisites(prices, j, bought);
      const after = paid.map((is, other) => is | Number(wanted.has(other)));
      const isBarred = [...wanted].some((other) => unavailable[other]);
      offers[j] = isBarred ? Infinity : costOf(prices, after) - cost;
    }
    if (offers[j] > prices.limit - cost) offers[j] = Infinity;
  }
  return { offers, paid };
}

/** @param {Bill} bill */
export const hasOffers = (bill) => bill.offers.some(Number.isFinite);

/** @param {PricesData} prices @param {number} feature @param {Mask} bought */
function withPrerequisites({ requires }, feature, bought) {
  const wanted = new Set([feature]);
  for (const each of wanted) {
    for (const other of requires[each]) if (!bought[other]) wanted.add(other);
  }
  return wanted;
}

/** Put a prerequisite that can be bought now in the place of a choice that lacks some.
 * @param {PricesData} prices @param {number} choice @param {Mask} bought @returns {number} */
export function firstStep(prices, choice, bought) {
  const lacking = prices.requires[choice]?.find((other) => !bought[other]);
  return lacking === undefined ? choice : firstStep(prices, lacking, bought);
}
