// One question of the form: choices or a field, and the two ways to give no value.

import { element } from "./elements.mjs";
import { money } from "./text.mjs";

const MOST_RADIOS = 12; // More levels than these go into a list that drops down.
export const WITHOUT_VALUE = { empty: "Don't know", unavailable: "Not available" };

/** Return each level's label, by the text that is sent for it.
 * @param {FeatureDescription} feature */
export function levelLabels({ levels, takes_other_levels }) {
  const labels = new Map(levels.map((each) => [each, each]));
  let other = "(other)";
  while (labels.has(other)) other = `(${other})`;
  return takes_other_levels ? labels.set(other, "Something else") : labels;
}

export class Question {
  /** @type {Map<HTMLInputElement, Reply>} */
  radios = new Map();
  /** @type {HTMLInputElement | HTMLSelectElement | null} */
  field = null;

  /** @param {FeatureDescription} feature @param {string} id @param {number} charge
   * @param {Reply | undefined} reply */
  constructor(feature, id, charge, reply) {
    this.feature = feature;
    this.id = id;
    this.error = element("p", { class: "error", id: `${id}-error`, role: "alert" });
    const about = [
      feature.question && feature.name,
      feature.hint && `Usually ${feature.hint}`,
      charge ? `Costs ${money(charge)}` : "Free",
    ];
    this.view = element(
      "fieldset",
      { "aria-describedby": `${id}-about` },
      element("legend", { id }, feature.question ?? feature.name),
      element("p", { class: "muted about", id: `${id}-about` }, about.filter(Boolean).join(" · ")),
      this.valueView(),
      this.error,
      element(
        "div",
        { class: "choices without" },
        this.radio({ kind: "empty" }, WITHOUT_VALUE.empty, charge ? "Still charged" : ""),
        this.radio({ kind: "unavailable" }, WITHOUT_VALUE.unavailable, charge ? "Not charged" : ""),
      ),
    );
    this.view.addEventListener("input", (event) => this.keepOnly(event.target));
    if (reply) this.fill(reply);
  }

  /** @returns {Reply | null} */
  reply() {
    for (const [radio, reply] of this.radios) if (radio.checked) return reply;
    const text = this.field?.value.trim();
    if (!text) return null;
    // The field shows the percent sign beside it, and a bare number would be read as a fraction.
    const isBare = this.feature.unit === "%" && /[\d.,]$/.test(text);
    return { kind: "value", text: isBare ? `${text}%` : text };
  }

  /** @param {string} message It is empty if nothing is wrong. */
  complain(message) {
    this.error.textContent = message;
    this.field?.setAttribute("aria-invalid", String(Boolean(message)));
  }

  focus() {
    const radios = [...this.radios.keys()];
    (radios.find((radio) => radio.checked) ?? this.field ?? radios[0]).focus();
  }

  valueView() {
    const { kind, usual } = this.feature;
    const unit = kind === "time" || kind === "duration" ? "hours:minutes" : this.feature.unit;
    const labels = [...levelLabels(this.feature)];
    if (kind === "category" && labels.length <= MOST_RADIOS) {
      const radios = labels.map(([text, label]) => this.radio({ kind: "value", text }, label));
      return element("div", { class: "choices" }, ...radios);
    }
    const { id } = this;
    const named = {
      "aria-labelledby": unit ? `${id} ${id}-unit` : id,
      "aria-describedby": `${id}-about ${id}-error`,
    };
    if (kind === "category") {
      const options = labels.map(([value, label]) => element("option", { value }, label));
      const prompt = element("option", { value: "" }, "Choose…");
      this.field = element("select", named, prompt, ...options);
    } else {
      const isDay = kind === "date" && usual?.every((end) => !String(end).includes(":"));
      // A phone's keypad for decimals has no minus.
      const inputmode = kind === "number" && Number(usual?.[0]) >= 0 ? "decimal" : "text";
      const type = isDay ? "date" : "text";
      this.field = element("input", { ...named, type, inputmode, autocomplete: "off" });
    }
    const suffix = unit && element("span", { id: `${id}-unit` }, unit);
    return element("div", { class: "field" }, this.field, suffix);
  }

  /** @param {Reply} reply @param {string} label */
  radio(reply, label, note = "") {
    const radio = element("input", { type: "radio", name: this.id });
    this.radios.set(radio, reply);
    const words = element("span", {}, label, note && " ", note && element("small", {}, note));
    return element("label", { class: "choice" }, radio, words);
  }

  /** @param {Reply} reply */
  fill(reply) {
    for (const [radio, own] of this.radios) {
      radio.checked = JSON.stringify(own) === JSON.stringify(reply);
    }
    if (this.field && reply.kind === "value") {
      this.field.value = this.feature.unit === "%" ? reply.text.replace(/%$/, "") : reply.text;
    }
  }

  /** A value in the field and a reason for having none rule each other out.
   * @param {EventTarget | null} changed */
  keepOnly(changed) {
    if (changed === this.field) for (const radio of this.radios.keys()) radio.checked = false;
    else if (this.field) this.field.value = "";
    this.complain("");
  }
}
