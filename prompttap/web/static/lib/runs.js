/**
 * Neighbours that share a key.
 * @template Item
 * @param {Item[]} items @param {(item: Item) => unknown} key
 */
export function runs(items, key) {
  /** @type {Item[][]} */
  const found = [];
  for (const item of items) {
    const last = found.at(-1);
    if (last && key(last[0]) === key(item)) last.push(item);
    else found.push([item]);
  }
  return found;
}
