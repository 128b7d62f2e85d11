// The whole page, while there is no request to show.

import { state, subscribe } from "../data/store.js";
import { h, paint } from "../lib/dom.js";
import { copyButton } from "../parts/controls.js";

/** @param {string} text */
function command(text) {
  return h(
    "div",
    "block command",
    h("pre", "", text),
    copyButton(() => text),
  );
}

/** @returns {[title: string, advice: string, lines?: string] | null} */
function message() {
  const { run, connection } = state;
  if (connection === "connecting") return null;
  if (connection === "damaged") return ["This export is damaged", "Export the capture again."];
  if (connection === "unauthorized") {
    const advice = "Its token is missing, or is from an earlier run. This opens the right one:";
    return ["This link cannot open the dashboard", advice, "prompttap open"];
  }
  if (!run)
    return ["PromptTap is not answering", "If a tap is running, this finds it:", "prompttap open"];
  if (run.mode !== "live")
    return ["This capture holds no requests", "Nothing passed through the tap."];
  if (run.exit_code !== null || connection === "lost") {
    return ["No request was captured", "The terminal that ran PromptTap names the likely cause."];
  }
  const advice = run.hints.length
    ? "Set these where your agent runs, and each request appears here as it is sent."
    : "Send the agent a message, and each request appears here as it is sent.";
  return ["Waiting for the first request", advice, run.hints.join("\n")];
}

export function welcome() {
  const node = h("div", "welcome");
  subscribe(({ rows }) => {
    node.hidden = rows.size > 0;
    const shown = node.hidden ? null : message();
    paint(node, shown, () => {
      if (!shown) return null;
      const [title, advice, lines] = shown;
      return [h("h2", "", title), h("p", "", advice), lines && command(lines)];
    });
  });
  return node;
}
