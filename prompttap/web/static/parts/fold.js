import { h } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { copyButton } from "./controls.js";

/**
 * A block that folds. Its body is drawn when it is first opened.
 * @param {Page.Child} summary @param {() => Page.Child} body
 * @param {{open?: boolean, look?: string, copy?: () => string}} [options]
 */
export function fold(summary, body, { open = false, look = "", copy } = {}) {
  const details = h("details", { open }, h("summary", "", icon("chevron"), summary));
  const fill = () => details.append(h("div", "fold-body", body()));
  if (open) fill();
  else details.addEventListener("toggle", fill, { once: true });
  return h("div", `block fold ${look}`, details, copy && copyButton(copy));
}

/** The usual summary: a name, a glimpse of what is inside, and facts at the right.
 * @param {Page.Child} name @param {string} glimpse @param {Page.Child[]} facts */
export function summaryLine(name, glimpse, ...facts) {
  return [h("span", "name", name), h("span", "glimpse", glimpse), h("span", "facts", facts)];
}
