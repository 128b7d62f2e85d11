import { href } from "../data/route.js";
import { h } from "../lib/dom.js";
import { empty } from "./controls.js";

/** Say that a tab has nothing, without claiming that the request had nothing if it was not read.
 * @param {Api.Row} row @param {string} what */
export function absent(row, what) {
  const raw = h("a", { href: href({ request: row.id, tab: "raw" }) }, "See the raw bodies.");
  const text = row.problems.length
    ? `No ${what} could be read from this request. `
    : `This request has no ${what}. `;
  return empty(text, raw);
}
