// A JSON value as a tree. A branch is drawn when it is opened.

import { h } from "../lib/dom.js";
import { counted, preview, sizeOf } from "../lib/format.js";
import { asText, Digits, isContainer, written } from "../lib/json.js";
import { fold } from "./fold.js";
import { lazyList } from "./lazy.js";
import { marked, textBlock } from "./text.js";

const INLINE_CHARS = 120;
const GLIMPSED_FIELDS = 4;

/** @param {Record<string, unknown>} container @returns {HTMLElement} */
export function jsonTree(container) {
  const entries = Object.entries(container);
  if (entries.length === 0) return h("div", "json json-leaf", written(container));
  const rows = lazyList(entries, ([key, value]) => branch(key, value), { height: 22, batch: 100 });
  return h("div", "json", rows.node);
}

/** @param {string} key @param {unknown} value */
function branch(key, value) {
  const name = h("span", "json-key", key);
  const options = { look: "json-branch", copy: () => asText(value) };
  if (isContainer(value) && Object.keys(value).length > 0) {
    return fold([name, h("span", "glimpse", glimpse(value))], () => jsonTree(value), options);
  }
  if (typeof value === "string" && (value.length > INLINE_CHARS || value.includes("\n"))) {
    const summary = [name, h("span", "glimpse", `${sizeOf(value)} · ${preview(value)}`)];
    return fold(summary, () => textBlock(value, { code: true }), options);
  }
  const type = value instanceof Digits ? "number" : typeof value;
  return h("div", "json-leaf", name, h("span", `json-${type}`, marked(written(value))));
}

/** @param {Record<string, unknown>} container */
function glimpse(container) {
  if (Array.isArray(container)) return `[ ${counted(container.length, "item")} ]`;
  const entries = Object.entries(container);
  const fields = entries.slice(0, GLIMPSED_FIELDS).map(([key, value]) => {
    if (isContainer(value)) return `${key}: …`;
    return `${key}: ${typeof value === "string" ? preview(value) : written(value)}`;
  });
  return `{ ${fields.join(", ")}${entries.length > GLIMPSED_FIELDS ? ", …" : ""} }`;
}
