// What needs the user's eye in the request that is shown, whichever tab is open.

import { failed } from "../data/status.js";
import { canAct, selectedRow, source, subscribe } from "../data/store.js";
import { h, keeper, sync } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { button, callout } from "../parts/controls.js";
import { findingCallout } from "../parts/finding.js";
import { toastError } from "../parts/toast.js";
import { editHeld } from "./editor.js";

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

export function alerts() {
  const node = h("div", { class: "alerts", role: "group", "aria-label": "Alerts", tabindex: 0 });
  const keep = keeper();
  subscribe(({ findings }) => {
    const row = selectedRow();
    if (!row) return sync(node);
    const { id, outcome, error, problems } = row;
    const serious = findings.get(id)?.filter(({ severity }) => severity !== "note");
    sync(
      node,
      outcome === "held" && canAct() && keep("hold", id, () => holdBar(id)),
      keep("callouts", [error, problems, serious], () => [
        error && callout(failed(row) ? "error" : "note", error),
        problems.map((problem) => callout("warning", problem)),
        serious?.map(findingCallout),
      ]),
    );
  });
  return node;
}
