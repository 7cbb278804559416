// The answers so far, each with what it cost and a way to change it.

import { button, element } from "./elements.mjs";
import { levelLabels, WITHOUT_VALUE } from "./question.mjs";
import { money } from "./text.mjs";

/** A panel's fee stands on the first test that opens it, so the charges add up to the bill.
 * @param {FeatureDescription} feature @param {FeatureDescription[]} before */
export function chargeOf({ price, panel }, before) {
  const isOpen = before.some((other) => other.panel?.name === panel?.name);
  return price + (panel && !isOpen ? panel.fee : 0);
}

/** @param {FeatureDescription} feature @param {Reply} reply */
function replyInWords(feature, reply) {
  if (reply.kind !== "value") return WITHOUT_VALUE[reply.kind];
  const lacksUnit = feature.unit && /^[-+\d.,' ]+$/.test(reply.text);
  return levelLabels(feature).get(reply.text) ?? reply.text + (lacksUnit ? ` ${feature.unit}` : "");
}

/** @param {[FeatureDescription, Reply][]} lines @param {number} cost @param {number | null} cap
 * @param {(name: string) => unknown} change @param {(() => unknown) | null} restart */
export function billView(lines, cost, cap, change, restart) {
  const card = element("section", { class: "card", "aria-labelledby": "bill-title" });
  card.append(element("h2", { id: "bill-title" }, "Answers and bill"));
  /** @type {FeatureDescription[]} */
  const paid = [];
  const rows = lines.map(([feature, reply]) => {
    const label = feature.question ?? feature.name;
    const charge = reply.kind === "unavailable" ? 0 : chargeOf(feature, paid);
    if (reply.kind !== "unavailable") paid.push(feature);
    const fee = charge > feature.price && `with the fee for ${feature.panel?.name}`;
    const link = { class: "link", "aria-label": `Change: ${label}` };
    return element(
      "tr",
      {},
      element(
        "th",
        { scope: "row" },
        element("span", { class: "muted line" }, label, fee && ` (${fee})`),
        element("span", { class: "said line" }, replyInWords(feature, reply)),
      ),
      element(
        "td",
        {},
        element("span", { class: "muted line" }, money(charge)),
        button("Change", () => change(feature.name), link),
      ),
    );
  });
  const title = cap === null ? "Total cost" : `Total cost, of at most ${money(cap)}`;
  const total = [
    element("th", { scope: "row" }, title),
    element("td", { id: "cost" }, money(cost)),
  ];
  const parts = [element("thead", {}, element("tr", {}, ...total)), element("tbody", {}, ...rows)];
  card.append(element("table", { "aria-labelledby": "bill-title" }, ...parts));
  if (!rows.length) card.append(element("p", { class: "muted last" }, "Nothing is answered yet."));
  else if (restart) card.append(button("Start a new case", restart, { class: "link last" }));
  return card;
}
