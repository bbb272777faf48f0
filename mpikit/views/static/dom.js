// Makes elements.

import { claimKeys } from "./jupyter_page.js";

/**
 * Make an element. An attribute such as `onclick` adds a listener. A child may be a list of
 * children, or null for none. Strings become text, never markup.
 * @template {keyof HTMLElementTagNameMap} Name
 * @param {Name} name
 * @returns {HTMLElementTagNameMap[Name]}
 */
export function element(name, attributes = {}, ...children) {
  const made = document.createElement(name);
  for (const [attribute, value] of Object.entries(attributes)) {
    if (attribute.startsWith("on")) made.addEventListener(attribute.slice("on".length), value);
    else if (value !== undefined) made.setAttribute(attribute, value);
  }
  made.append(...children.flat().filter((child) => child !== null));
  return made;
}

/** Make a button whose text is short, with a longer label for the pointer and a screen reader. */
export function button(text, label, onclick) {
  return element("button", { title: label, "aria-label": label, onclick }, text);
}

/** Make a button that is shown as pressed or not. */
export function toggle(text, pressed, onclick, title = undefined) {
  return element("button", { "aria-pressed": pressed, "data-name": text, title, onclick }, text);
}

/** Make a slider that the keys can move, in a notebook too. */
export function slider(label, attributes) {
  const input = element("input", { type: "range", "aria-label": label, ...attributes });
  claimKeys(input, (event) => /^(Arrow|Page|Home$|End$)/.test(event.key));
  return input;
}
