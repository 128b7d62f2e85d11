import { h } from "../lib/dom.js";
import { copyButton, heading } from "./controls.js";
import { marked, textBlock } from "./text.js";

/** @param {Api.Pairs} pairs */
export function pairList(pairs, find = "") {
  const rows = pairs.map(([name, value]) => [
    h("dt", "", marked(name, find)),
    h("dd", "", textBlock(value, { code: true, lines: 12, find })),
  ]);
  return h("dl", "pairs", rows);
}

/** Nothing at all, if there are no pairs. @param {string} title @param {Api.Pairs} pairs */
export function pairSection(title, pairs, find = "") {
  if (pairs.length === 0) return null;
  const text = () => pairs.map(([name, value]) => `${name}: ${value}`).join("\n");
  return h("section", "", heading(title, copyButton(text)), pairList(pairs, find));
}
