// Makes the page's elements. Text is only ever appended as text, so a name cannot become markup.

/** @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Record<string, string>} attributes
 * @param {(Node | string | null | false)[]} children Those that are null or false are left out. */
export function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children.filter((child) => child !== null && child !== false));
  return made;
}

/** @param {string} label @param {() => unknown} act @param {Record<string, string>} attributes */
export function button(label, act, attributes = {}) {
  const made = element("button", { type: "button", ...attributes }, label);
  made.addEventListener("click", act);
  return made;
}

/** A screen's heading takes the focus, so that a screen reader starts there.
 * @param {string} text */
export const heading = (text) => element("h2", { tabindex: "-1" }, text);

/** @param {string} title @param {string} reason */
export function reasonView(title, reason) {
  const lines = reason.split("\n").map((line) => element("p", { class: "muted" }, line));
  return element("div", { class: "why" }, element("h3", {}, title), ...lines);
}

/** @param {string} text */
export const sentence = (text) => text[0].toUpperCase() + text.slice(1).replace(/[^.?]$/, "$&.");
