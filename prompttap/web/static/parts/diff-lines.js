import { h, sync } from "../lib/dom.js";
import { counted, sizeOf } from "../lib/format.js";
import { button } from "./controls.js";
import { lazyList } from "./lazy.js";
import { boundary, marked, textBlock } from "./text.js";

const SIGNS = { same: " ", added: "+", removed: "-", folded: "@" };
const FIRST_LINES = 60;
const SPAN_EDGE = 500;

/** @param {Api.Line[]} lines */
export function diffLines(lines) {
  const node = h("div", "diff-lines");
  const showAll = () => sync(node, lazyList(lines, line, { height: 20, batch: 200 }).node);
  if (lines.length <= FIRST_LINES + 10) showAll();
  else {
    const more = button(`Show all ${counted(lines.length, "line")}`, showAll, "more");
    sync(node, lines.slice(0, FIRST_LINES).map(line), more);
  }
  return node;
}

/** @param {Api.Line[]} lines */
export function diffText(lines) {
  const text = (/** @type {Api.Line} */ each) =>
    each.op === "folded" ? `@ ${foldedText(each)}` : each.spans.map(([span]) => span).join("");
  return lines.map((each) => SIGNS[each.op] + text(each)).join("\n");
}

/** @param {Api.Line} line */
const foldedText = ({ folded }) => counted(folded, "unchanged line");

/** @param {Api.Line} shown */
function line(shown) {
  const { op, spans } = shown;
  if (op === "folded") return h("div", "line line-folded", foldedText(shown));
  const tag = op === "removed" ? "del" : "ins";
  const words = spans.map(([text, changed]) => h(changed ? tag : "span", "", elided(text)));
  return h("div", `line line-${op}`, h("span", "sign", SIGNS[op]), h("span", "words", words));
}

/** The two ends of a very long stretch, with the middle a click away. @param {string} text */
function elided(text) {
  if (text.length <= SPAN_EDGE * 3) return marked(text);
  const [from, to] = [SPAN_EDGE, text.length - SPAN_EDGE].map((at) => boundary(text, at));
  const middle = text.slice(from, to);
  const reveal = () => more.replaceWith(textBlock(middle, { code: true, lines: middle.length }));
  const more = button(`… ${sizeOf(middle)} …`, reveal, "more inline");
  return [marked(text.slice(0, from)), more, marked(text.slice(to))];
}
