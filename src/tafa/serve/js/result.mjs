// The form's last screen: the answer, with its probabilities or its interval.

import { button, element, heading, reasonView } from "./elements.mjs";
import { percent } from "./text.mjs";

const LIKELIEST = 5; // The other classes are folded away.

/** @param {Description} description @param {StepAnswer} answer @param {object} record to save
 * @param {() => unknown} restart */
export function resultView({ target }, answer, record, restart) {
  const { prediction, probabilities, interval } = answer;
  const figure = figureFor(interval);
  const label = probabilities ? labelOf(prediction, probabilities) : figure(Number(prediction));
  const ends = interval?.map(figure).join(" to ");
  return element(
    "section",
    { class: "card" },
    heading("Result"),
    target && element("p", { class: "muted target" }, target),
    element("p", { class: "prediction" }, label),
    probabilities && chancesView(probabilities, label),
    ends ? element("p", { class: "interval" }, `90% interval: ${ends}`) : null,
    ends ? element("p", { class: "muted" }, "It should hold the truth in 9 cases of 10.") : null,
    element(
      "div",
      { class: "actions" },
      button("Print", () => window.print(), { class: "primary" }),
      button("Save as a file", () => download(record)),
      button("Start a new case", restart),
    ),
    reasonView("Why it stopped", answer.reason),
  );
}

/** The keys are written as Python writes them, so that true is "True" and 1 may be "1.0".
 * @param {Given} prediction @param {Record<string, number>} probabilities */
function labelOf(prediction, probabilities) {
  if (typeof prediction === "boolean") return prediction ? "True" : "False";
  return Object.keys(probabilities).find((key) => Number(key) === prediction) ?? String(prediction);
}

/** Return a function that writes a number to the third digit of the interval's width.
 * @param {number[] | null} interval @returns {(value: number) => string} */
function figureFor(interval) {
  const width = interval ? interval[1] - interval[0] : 0;
  if (!width) return (value) => value.toLocaleString("en-US", { maximumSignificantDigits: 4 });
  const power = Math.floor(Math.log10(width)) - 2;
  const digits = Math.min(Math.max(-power, 0), 20);
  const format = { minimumFractionDigits: digits, maximumFractionDigits: digits };
  return (value) => (Math.round(value / 10 ** power) * 10 ** power).toLocaleString("en-US", format);
}

/** @param {Record<string, number>} probabilities @param {string} chosen */
function chancesView(probabilities, chosen) {
  const sorted = Object.entries(probabilities).sort(([, one], [, other]) => other - one);
  const items = sorted.map(([label, chance]) => {
    const bar = element("span");
    bar.style.width = `${100 * chance}%`;
    return element(
      "li",
      label === chosen ? { class: "chosen" } : {},
      element("span", {}, label),
      element("span", {}, percent(chance)),
      element("span", { class: "track", "aria-hidden": "true" }, bar),
    );
  });
  const rest = items.splice(items.length > LIKELIEST + 1 ? LIKELIEST : items.length);
  const summary = element("summary", {}, `${rest.length} less likely answers`);
  return element(
    "div",
    {},
    element("ul", { class: "chances", "aria-label": "Probabilities" }, ...items),
    rest.length > 0 &&
      element("details", {}, summary, element("ul", { class: "chances" }, ...rest)),
  );
}

/** @param {object} record */
function download(record) {
  const file = new Blob([`${JSON.stringify(record, null, 2)}\n`], { type: "application/json" });
  element("a", { href: URL.createObjectURL(file), download: "result.json" }).click();
}
