// Picks the request that a diff is against.

import { go, state } from "../data/store.js";
import { h, sync } from "../lib/dom.js";

/** Thousands of options are slow to lay out, so the far ones wait until the picker is used. */
const NEARBY = 50;

/** @param {Api.Row} row @param {number | null} against */
export function comparePicker(row, against) {
  const picker = h("select");

  /** @param {number} reach */
  function fill(reach) {
    const others = [...state.rows.values()].filter(
      ({ id, noise }) =>
        id === against || (id !== row.id && !noise && Math.abs(id - row.id) <= reach),
    );
    const usual =
      row.previous === null
        ? "Nothing: first in its thread"
        : `Previous in thread, #${row.previous}`;
    const options = others.map(({ id, title }) => h("option", { value: id }, `#${id} ${title}`));
    sync(picker, h("option", { value: "" }, usual), options);
    picker.value = String(state.route.against ?? "");
  }

  fill(NEARBY);
  picker.addEventListener("focus", () => fill(Infinity));
  picker.addEventListener("change", () => {
    const chosen = picker.value === "" ? undefined : Number(picker.value);
    go({ session: row.session, request: row.id, tab: "diff", against: chosen });
  });
  return h("label", "compare", "Against", picker);
}
