import { costLabel, costNote, isSynthetic, statusOf } from "../data/status.js";
import { h } from "../lib/dom.js";
import { bytes, compact, DASH, dollars, exact, moment, seconds, words } from "../lib/format.js";
import { heading } from "../parts/controls.js";
import { gauge, tile, tiles, usageBreakdown } from "../parts/figures.js";
import { pairSection } from "../parts/pairs.js";

/** @typedef {Api.RequestViews["overview"]} Overview */

/** @param {Api.Row} row @param {Overview} view */
function figures(row, { first_byte, first_token, tokens_per_second, stop_reason }) {
  const synthetic = isSynthetic(row);
  const speed = tokens_per_second === null ? DASH : exact(Math.round(tokens_per_second));
  const firstByte = first_byte === null ? "" : `first byte ${seconds(first_byte)}`;
  const unknown = row.usage && row.cost === null && "No price is known for this model.";
  return tiles(
    tile("Status", String(row.status ?? DASH), words(stop_reason) || statusOf(row).label),
    tile("Duration", seconds(row.duration)),
    tile("First token", seconds(first_token), firstByte),
    tile("Tokens a second", speed),
    tile(costLabel(synthetic), dollars(row.cost), unknown || costNote(synthetic)),
  );
}

/** @param {Api.Row} row @param {Overview} view */
function gauges({ usage, badges }, { context_window: size, rate_limits }) {
  const origin = badges.includes("synthetic") ? "Synthetic" : "As the provider reported it";
  const context =
    usage && size
      ? gauge(
          "Context window",
          usage.input / size,
          `${compact(usage.input)} of ${compact(size)} tokens`,
        )
      : h("p", "muted", "How full the context window is cannot be told.");
  const limits = rate_limits.map(({ name, used, detail }) => gauge(name, used, detail));
  const used = usage ? usageBreakdown(usage) : h("p", "muted", "None was reported.");
  return h(
    "div",
    "two-columns",
    h("section", "", heading("Usage", usage && h("span", "muted", origin)), used),
    h("section", "", heading("Limits"), context, limits),
  );
}

/** @param {Api.Row} row @param {Overview} view */
function facts(row, { method, url, request_size, response_size }) {
  return pairSection("Request", [
    ["Model", row.model || DASH],
    ["Client", row.client],
    ["Kind", words(row.kind)],
    ["Sent to", `${row.transport === "websocket" ? "WebSocket" : method} ${url}`],
    ["Started", moment(row.started_at)],
    ["Size", `${bytes(request_size)} sent, ${bytes(response_size)} received`],
  ]);
}

/** @type {Page.Tab} */
export const overview = {
  name: "overview",
  title: "Overview",
  version: (row) => row.revision,
  async draw({ row, view, keep }) {
    const found = await view("overview");
    return [
      figures(row, found),
      gauges(row, found),
      keep("facts", [row.model, row.kind, found.response_size], () => facts(row, found)),
    ];
  },
};
