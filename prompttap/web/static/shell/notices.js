// What the user must know about the whole run, and what to do about it.

import { canAct, pick, state, subscribe } from "../data/store.js";
import { h, paint } from "../lib/dom.js";
import { counted } from "../lib/format.js";
import { button, callout, iconButton } from "../parts/controls.js";

/** @param {string} text */
const code = (text) => h("code", "", text);

/** Without their figures, so that a count that rises does not bring a notice back.
 * @type {Set<string>} */
const dismissed = new Set();

/** @param {string} text */
function dismissible(text) {
  const gist = text.replace(/[\d,]+/g, "");
  if (dismissed.has(gist)) return null;
  const node = callout("note", text);
  const dismiss = () => {
    dismissed.add(gist);
    node.remove();
  };
  node.append(iconButton("close", "Dismiss", dismiss));
  return node;
}

/** @param {Api.Run} run */
function connectionNotice({ exit_code, mode }) {
  const exited = exit_code !== null && `The agent has exited with code ${exit_code}. `;
  const keep = ["start it with ", code("--keep"), " or ", code("--save run.jsonl"), "."];
  if (state.connection === "unauthorized") {
    const advice = ["Run ", code("prompttap open"), " to see it."];
    return callout("error", "This run has ended, and another tap now has its port. ", advice);
  }
  if (state.connection === "open") {
    const advice = "This dashboard stays up until you press Ctrl-C in its terminal.";
    return exited && dismissible(exited + advice);
  }
  if (exited)
    return callout("warning", exited, "PromptTap stopped too. To look around afterwards, ", keep);
  const advice =
    mode === "live"
      ? ["PromptTap stops when the agent exits; to look around afterwards, ", keep]
      : ["Run ", code("prompttap view"), " on the file again."];
  return callout("error", "Disconnected, and trying again. ", advice);
}

/** @param {number[]} held */
function heldNotice(held) {
  const review = button("Review", () => pick(held[0]), "more inline");
  return callout(
    "warning",
    `The agent is waiting on ${counted(held.length, "held request")}. `,
    review,
  );
}

export function notices() {
  const node = h("div", { class: "notices", role: "status" });
  subscribe(({ run, connection, rows, selected }) => {
    const held = [...rows.values()].filter(({ outcome }) => outcome === "held").map(({ id }) => id);
    const unseen = canAct() && !held.some((id) => id === selected) ? held : [];
    paint(node, [connection, run?.exit_code, run?.notices, unseen], () => [
      run && connectionNotice(run),
      unseen.length > 0 && heldNotice(unseen),
      run?.notices.map(dismissible),
    ]);
  });
  return node;
}
