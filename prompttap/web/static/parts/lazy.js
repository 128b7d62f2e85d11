// A long list costs only what has been scrolled to: the rest stands as empty boxes of about its size.

import { h, styled, sync } from "../lib/dom.js";

/**
 * @template Item
 * @param {Item[]} items
 * @param {(item: Item, index: number) => Page.Child} draw
 * @param {{height: number, batch: number, at?: number}} options An item's likely height, how many
 *   are drawn together, and an index that must be drawn at once.
 */
export function lazyList(items, draw, { height, batch, at = -1 }) {
  const node = h("div", "lazy");
  /** @type {Map<Element, {start: number, drawn: number}>} */
  const boxes = new Map();
  const nearby = /** @type {IntersectionObserverInit} */ ({ scrollMargin: "600px" });
  const observer = new IntersectionObserver((entries) => {
    for (const { target, isIntersecting } of entries) if (isIntersecting) fill(target);
  }, nearby);

  /** @param {Element} box */
  function fill(box) {
    const range = boxes.get(box);
    if (!range) return;
    const from = range.start + range.drawn;
    const fresh = items.slice(from, range.start + batch);
    range.drawn += fresh.length;
    observer.unobserve(box);
    /** @type {HTMLElement} */ (box).style.removeProperty("height");
    sync(box, [...box.childNodes], ...fresh.map((item, offset) => draw(item, from + offset)));
  }

  /** Show a longer list that begins with the same items. @param {Item[]} longer */
  function extend(longer) {
    items = longer;
    const last = node.lastElementChild;
    if (last && boxes.get(last)?.drawn) fill(last);
    for (let start = boxes.size * batch; start < items.length; start += batch) {
      const count = Math.min(batch, items.length - start);
      const box = styled(h("div", "lazy-batch"), { height: `${count * height}px` });
      boxes.set(box, { start, drawn: 0 });
      node.append(box);
      // The batches around `at` are drawn too, or they would push it out of view as they fill.
      const wanted = at >= 0 && Math.abs(start / batch - Math.floor(at / batch)) <= 1;
      if (start === 0 || wanted) fill(box);
      else observer.observe(box);
    }
  }

  extend(items);
  return { node, extend };
}
