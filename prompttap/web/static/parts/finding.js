import { href, routeTo } from "../data/route.js";
import { state } from "../data/store.js";
import { h } from "../lib/dom.js";
import { words } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { badge, callout } from "./controls.js";
import { textBlock } from "./text.js";

/** @param {Api.Finding} finding */
export function findingBadge({ rule, severity, message }) {
  return badge([icon(severity), h("span", "rule", words(rule))], severity, message);
}

/** The exact block where there is one, or else the request. @param {Api.Finding} finding  */
function linkTo({ rule, request, location }) {
  const id = location?.request ?? request;
  if (id === null) return null;
  if (!state.rows.has(id)) return h("span", "muted", `Request ${id} is no longer held`);
  const route = location
    ? routeTo(location, rule === "secret" ? "[REDACTED:" : "")
    : { request: id };
  return h("a", { href: href(route) }, location ? `Show the block in #${id}` : `Open #${id}`);
}

/** @param {Api.Finding} finding */
export function findingCallout(finding) {
  const { severity, message, detail } = finding;
  const evidence = detail && textBlock(detail, { code: true, lines: 3 });
  return callout(severity, h("p", "", message, " ", linkTo(finding)), evidence);
}
