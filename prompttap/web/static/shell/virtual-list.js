// Lines of one height, of which only those in view exist. Lines that come or go above the view
// never move what the user is looking at.

import { h, styled, sync } from "../lib/dom.js";

const LINE_HEIGHT = 28;
const SPARE_LINES = 20;

/**
 * @template {{key: string}} Line
 * @param {HTMLElement} scroller
 * @param {(line: Line, element: HTMLElement) => void} draw Brings an element up to date.
 */
export function virtualList(scroller, draw) {
  const sheet = styled(h("div", "sheet"), { "--line-height": `${LINE_HEIGHT}px` });
  /** @type {Line[]} */
  let lines = [];
  /** @type {Map<string, HTMLElement>} */
  let elements = new Map();
  /** Exists even when out of view, for a screen reader to name. */
  let current = "";

  const indexOf = (/** @type {string} */ key) => lines.findIndex((line) => line.key === key);

  function render() {
    const first = Math.max(0, Math.floor(scroller.scrollTop / LINE_HEIGHT) - SPARE_LINES);
    const end = first + Math.ceil(innerHeight / LINE_HEIGHT) + 2 * SPARE_LINES;
    const before = elements;
    elements = new Map();
    lines.forEach((line, index) => {
      if ((index < first || index >= end) && line.key !== current) return;
      const element = before.get(line.key) ?? h("div");
      draw(line, styled(element, { top: `${index * LINE_HEIGHT}px` }));
      elements.set(line.key, element);
    });
    sync(sheet, [...elements.values()]);
  }

  scroller.append(sheet);
  scroller.addEventListener("scroll", render);
  addEventListener("resize", render);

  return {
    /** @param {Line[]} next @param {string} currentKey */
    show(next, currentKey) {
      const { scrollTop } = scroller;
      const top = Math.floor(scrollTop / LINE_HEIGHT);
      const anchor = lines[top]?.key;
      [lines, current] = [next, currentKey];
      styled(sheet, { height: `${lines.length * LINE_HEIGHT}px` });
      const moved = indexOf(anchor);
      if (moved >= 0 && moved !== top) scroller.scrollTop = scrollTop + (moved - top) * LINE_HEIGHT;
      render();
    },

    /** @param {string} key */
    inView(key) {
      const offset = indexOf(key) * LINE_HEIGHT - scroller.scrollTop;
      return offset > -LINE_HEIGHT && offset < scroller.clientHeight;
    },

    /** @param {string} key */
    reveal(key) {
      const index = indexOf(key);
      if (index < 0) return;
      const lowest = (index + 2) * LINE_HEIGHT - scroller.clientHeight;
      scroller.scrollTop = Math.min(
        Math.max(scroller.scrollTop, lowest),
        (index - 1) * LINE_HEIGHT,
      );
      render();
    },
  };
}
