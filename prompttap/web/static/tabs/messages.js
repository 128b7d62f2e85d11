import { href, routeTo } from "../data/route.js";
import { h } from "../lib/dom.js";
import { counted } from "../lib/format.js";
import { absent } from "../parts/absent.js";
import { conversation } from "../parts/conversation.js";

/** @param {Api.RequestViews["messages"]} view @param {number} request */
function bar({ items, rebuilt }, request) {
  const note = rebuilt
    ? `. The first ${rebuilt} were not in the frame: earlier turns supplied them.`
    : "";
  const last = routeTo({ request, section: "messages", item: items.length - 1, part: 0 });
  const link = items.length > 4 && h("a", { href: href(last) }, "Jump to the last");
  return h("div", "panel-bar", h("p", "muted", counted(items.length, "message") + note), link);
}

/** @type {Page.Tab} */
export const messages = {
  name: "messages",
  title: "Messages",
  async draw({ row, view, keep, target }) {
    const found = await view("messages");
    const { items, rebuilt } = found;
    if (items.length === 0) return [absent(row, "messages")];
    return keep("messages", found, () => [
      bar(found, row.id),
      conversation(items, { target }, rebuilt),
    ]);
  },
};
