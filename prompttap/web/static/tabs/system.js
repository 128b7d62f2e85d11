import { absent } from "../parts/absent.js";
import { conversation } from "../parts/conversation.js";

/** @type {Page.Tab} */
export const system = {
  name: "system",
  title: "System",
  async draw({ row, view, keep, target }) {
    const { items } = await view("system");
    if (items.length === 0) return [absent(row, "system prompt")];
    return [keep("system", items, () => conversation(items, { target, unfolded: true }))];
  },
};
