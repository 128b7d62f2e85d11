import { subscribe } from "../data/store.js";
import { h, keeper, sync } from "../lib/dom.js";
import { empty } from "../parts/controls.js";
import { findingCallout } from "../parts/finding.js";

const NONE =
  "Nothing to report. Leaked secrets, cache misses and context that is paid for but unused appear here.";

export function findings() {
  const node = h("section", { class: "list findings", "aria-label": "Findings", tabindex: 0 });
  const keep = keeper();
  subscribe(({ run, rows, sidebar }) => {
    if (!run || sidebar !== "findings") return;
    const drawn = run.findings.map((finding, index) => {
      const linked = rows.has(finding.location?.request ?? finding.request ?? -1);
      return keep(String(index), [finding, linked], () => findingCallout(finding));
    });
    sync(node, drawn.length ? drawn : empty(NONE));
  });
  return node;
}
