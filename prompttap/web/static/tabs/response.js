// Words that are still arriving are appended to the node that holds them, so a selection survives.

import { textOf } from "../data/pairing.js";
import { ended } from "../data/status.js";
import { h } from "../lib/dom.js";
import { words } from "../lib/format.js";
import { absent } from "../parts/absent.js";
import { swatch } from "../parts/categories.js";
import { partBlock } from "../parts/chat.js";
import { callout, copyButton, empty } from "../parts/controls.js";
import { fold, summaryLine } from "../parts/fold.js";
import { pairSection } from "../parts/pairs.js";

/** @param {Api.Part["kind"]} kind */
function growing(kind) {
  const text = new Text();
  const shown = h("div", "text", text);
  const copy = () => text.data;
  const summary = summaryLine([swatch("reasoning"), "Reasoning"], "");
  const block =
    kind === "reasoning"
      ? fold(summary, () => shown, { open: true, look: "card context", copy })
      : h("div", "block said", shown, copyButton(copy));
  return {
    node: h("div", "part", block),
    /** @param {string} next */
    set(next) {
      if (next.startsWith(text.data)) text.appendData(next.slice(text.length));
      else text.data = next;
    },
  };
}

/** @param {Api.Part} part @param {number} index @param {Page.TabContext} context */
function drawPart(part, index, { row, keep, target }) {
  const text = textOf(part);
  const speech = (part.kind === "text" || part.kind === "reasoning") && text !== "";
  const live =
    speech && keep(`growing ${index}`, part.kind, () => !ended(row) && growing(part.kind));
  if (live) {
    live.set(text);
    return live.node;
  }
  const placed = { part, item: 0, index, results: [] };
  return keep(`part ${index}`, part, () => partBlock(placed, { target, unfolded: true }));
}

/** @type {Page.Tab} */
export const response = {
  name: "response",
  title: "Response",
  version: (row) => row.revision,
  async draw(context) {
    const { row, view, keep } = context;
    const { parts, stop_reason, error, unmodelled } = await view("response");
    const waiting = row.outcome === "held" ? "Not sent yet." : "Waiting for the reply…";
    const nothing = ended(row) ? absent(row, "reply") : empty(waiting);
    return [
      parts.length ? parts.map((part, index) => drawPart(part, index, context)) : nothing,
      parts.length > 0 && !ended(row) && h("div", "marker streaming", "streaming"),
      error && error !== row.error && keep("error", error, () => callout("error", error)),
      stop_reason && h("div", "marker", `stopped: ${words(stop_reason)}`),
      keep("other", unmodelled, () => pairSection("Other fields", unmodelled)),
    ];
  },
};
