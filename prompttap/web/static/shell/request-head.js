// Above the tabs: what the request was, how it went, and what can be done with it.

import { costNote, costText, isSynthetic } from "../data/status.js";
import { canAct, source, state } from "../data/store.js";
import { h, keeper, sync } from "../lib/dom.js";
import { compact, moment, percent, seconds, words } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { badge, button, callout, copy } from "../parts/controls.js";
import { findingCallout } from "../parts/finding.js";
import { toastError } from "../parts/toast.js";
import { editHeld, replay } from "./editor.js";
import { statusBadge } from "./request-row.js";

const keep = keeper();

/** @param {number} id */
export function copyAsCurl(id) {
  return copy(async () => {
    const view = /** @type {Api.RequestViews["curl"]} */ (await source.get(`requests/${id}/curl`));
    return view.command.join("");
  });
}

/** @param {Api.Row} row */
export const canReplay = (row) => canAct() && row.outcome !== "held";

/** @param {Api.Row} row */
function factLine(row) {
  const { usage } = row;
  const synthetic = isSynthetic(row);
  const cached = usage?.cache_read ? `, ${percent(usage.cache_read / usage.input)} cached` : "";
  const cost = `${costText(row.cost, synthetic)}${synthetic ? " not spent" : ""}`;
  const facts = [
    row.model && h("span", "model", row.model),
    row.kind !== "main" && h("span", "", words(row.kind)),
    usage && h("span", "", `${compact(usage.input)} in${cached}`),
    usage && h("span", "", `${compact(usage.output)} out`),
    row.cost !== null && h("span", { title: costNote(synthetic) }, cost),
    row.duration !== null && h("span", { title: moment(row.started_at) }, seconds(row.duration)),
  ];
  const badges = row.badges.map((name) => badge(name));
  return h("div", "fact-line", statusBadge(row), badges, facts);
}

/** @param {number} id */
function holdBar(id) {
  /** @param {string} action */
  const send = (action) => () => source.post(`requests/${id}/${action}`, {}).catch(toastError);
  return h(
    "div",
    "hold tone-warning",
    icon("pause"),
    h("span", "callout-text", "Held at a breakpoint. The agent is waiting."),
    button("Drop", send("drop")),
    button("Edit…", () => editHeld(id)),
    button("Forward", send("forward"), "button primary"),
  );
}

/** @param {HTMLElement} head @param {Api.Row} row */
export function requestHead(head, row) {
  const { id, title, error, problems } = row;
  const findings = (state.findings.get(id) ?? []).filter(({ severity }) => severity !== "note");
  const held = canAct() && row.outcome === "held";
  const actions = () => [
    button([icon("copy"), "Copy as curl"], () => copyAsCurl(id)),
    canReplay(row) && button([icon("replay"), "Replay…"], () => replay(id)),
  ];
  const alerts = () => [
    error && callout("error", error),
    problems.map((problem) => callout("warning", problem)),
    findings.map(findingCallout),
  ];
  sync(
    head,
    keep("title", [id, title], () => h("h2", { title }, h("span", "id", `#${id}`), title)),
    keep("actions", [id, canReplay(row)], () => h("div", "actions", actions())),
    keep("facts", { ...row, revision: 0 }, () => factLine(row)),
    held && keep("hold", id, () => holdBar(id)),
    (error || problems.length > 0 || findings.length > 0) &&
      keep("alerts", [id, error, problems, findings], () =>
        h("div", { class: "alerts", tabindex: 0 }, alerts()),
      ),
  );
}
