// The draggable edge between the list and the detail.

import { h, styled } from "../lib/dom.js";

const [NARROWEST, WIDEST, STEP] = [20, 65, 3];

export function splitter() {
  let share = 38;
  const node = h("div", {
    class: "splitter",
    role: "separator",
    tabindex: 0,
    "aria-label": "Width of the list",
    "aria-orientation": "vertical",
    "aria-valuemin": NARROWEST,
    "aria-valuemax": WIDEST,
  });

  /** @param {number} percent */
  function resize(percent) {
    share = Math.max(NARROWEST, Math.min(WIDEST, percent));
    node.ariaValueNow = String(Math.round(share));
    styled(document.body, { "--list-width": `${share}%` });
  }

  node.addEventListener("pointerdown", (event) => {
    event.preventDefault();
    node.setPointerCapture(event.pointerId);
  });
  node.addEventListener("pointermove", ({ pointerId, clientX }) => {
    if (node.hasPointerCapture(pointerId)) resize((clientX / innerWidth) * 100);
  });
  node.addEventListener("keydown", ({ key }) => {
    if (key === "ArrowLeft") resize(share - STEP);
    if (key === "ArrowRight") resize(share + STEP);
  });
  resize(share);
  return node;
}
