// Loads and draws the detail's content. One load runs at a time, and a late answer for something
// that is no longer wanted is never drawn.

import { pin } from "../data/store.js";
import { h, keeper, sync } from "../lib/dom.js";
import { button, callout } from "../parts/controls.js";

/** @param {string} place */
function visitTo(place) {
  return { place, keep: keeper(), stop: new AbortController(), version: "", busy: false };
}

export function panel() {
  const node = h("div", { id: "panel", tabindex: 0 });
  let visit = visitTo("");
  /** @type {Page.Content} */
  let wanted;

  /** @param {Page.Content} content */
  function show(content) {
    wanted = content;
    const place = JSON.stringify([content.name, content.place]);
    if (place !== visit.place) {
      visit.stop.abort();
      visit = visitTo(place);
      node.ariaBusy = "true";
    }
    if (!visit.busy && visit.version !== JSON.stringify(content.version)) load(visit, content);
  }

  /** @param {ReturnType<typeof visitTo>} own @param {Page.Content} content */
  async function load(own, content) {
    const { keep, stop } = own;
    const first = own.version === "";
    own.busy = true;
    own.version = JSON.stringify(content.version);
    const drawn = await content.draw({ keep, signal: stop.signal }).catch((error) => {
      const kept = first ? [] : [...node.querySelectorAll(":scope > :not(.failure)")];
      return [failure(error), kept];
    });
    if (stop.signal.aborted) return;
    sync(node, drawn);
    node.ariaBusy = null;
    node.dataset.shows = content.name;
    if (first) scrollToTarget();
    own.busy = false;
    show(wanted);
  }

  /** @param {Error} error */
  function failure(error) {
    const retry = () => {
      visit = visitTo("");
      show(wanted);
    };
    return h(
      "div",
      "failure",
      callout("error", error.message, " ", button("Try again", retry, "more inline")),
    );
  }

  function scrollToTarget() {
    node.scrollTop = 0;
    const word = node.querySelector(".target mark");
    const block = node.querySelector(".target .wanted") ?? node.querySelector(".target");
    (word ?? block)?.scrollIntoView({ block: word ? "center" : "start" });
  }

  // Someone who has begun to read this request must not have it replaced by the next.
  for (const type of ["wheel", "pointerdown", "focusin"]) {
    node.addEventListener(type, pin, { passive: true });
  }
  // A link to where the page already is changes no hash, but the user may have scrolled away.
  addEventListener("click", ({ target }) => {
    if (/** @type {Element} */ (target).closest("a")?.hash === location.hash) scrollToTarget();
  });
  return { node, show };
}
