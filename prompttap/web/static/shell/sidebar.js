// The left side shows one of three lists: requests, findings, or the hits of a search.

import { state, subscribe, toggleFollowing, update } from "../data/store.js";
import { h, paint } from "../lib/dom.js";
import { exact } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { badge, toggle } from "../parts/controls.js";
import { filters } from "./filters.js";
import { findings } from "./findings.js";
import { requestList } from "./request-list.js";
import { clearSearch, hits, searchField } from "./search.js";

/** @param {typeof state.sidebar} list */
export function showList(list) {
  clearSearch();
  update({ sidebar: list });
}

export function sidebar() {
  const count = h("span");
  const switches = {
    requests: toggle("Requests", "Show the requests", () => showList("requests")),
    findings: toggle(["Findings", count], "Show the findings", () => showList("findings")),
  };
  const label = [icon("follow"), "Follow"];
  const follow = toggle(label, "Keep showing the newest request", toggleFollowing);
  const lists = {
    requests: h("div", "list", filters(follow), requestList()),
    findings: findings(),
    hits,
  };

  subscribe(({ run, sidebar: chosen, query, following }) => {
    const shown = query ? "hits" : chosen;
    for (const [name, list] of Object.entries(lists)) list.hidden = name !== shown;
    for (const [name, each] of Object.entries(switches)) each.ariaPressed = String(name === shown);
    follow.hidden = run?.mode !== "live";
    follow.ariaPressed = String(following);
    const [total, worst] = [run?.findings.length ?? 0, run?.findings[0]?.severity];
    paint(count, [total, worst], () => badge(exact(total), worst));
  });

  const top = h("div", "toolbar", h("div", "switch", Object.values(switches)), searchField);
  return h("nav", { class: "sidebar", "aria-label": "Capture" }, top, Object.values(lists));
}
