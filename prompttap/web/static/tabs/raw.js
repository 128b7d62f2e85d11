import { ended } from "../data/status.js";
import { h, sync } from "../lib/dom.js";
import { sizeOf } from "../lib/format.js";
import { isContainer, parse } from "../lib/json.js";
import { copyButton, heading, toggle } from "../parts/controls.js";
import { jsonTree } from "../parts/json-tree.js";
import { textBlock } from "../parts/text.js";

/** @param {string} title @param {string} text */
function body(title, text) {
  if (!text) return h("section", "", heading(title), h("p", "muted", "Empty."));
  const value = parse(text);
  const tree = isContainer(value) && jsonTree(value);
  const plain = () => textBlock(text, { code: true });
  const holder = h("div", "raw-body", tree || plain());
  const asText = toggle("Text", "Show the body as it was written", () => {
    const on = asText.ariaPressed !== "true";
    asText.ariaPressed = String(on);
    sync(holder, on ? plain() : tree);
  });
  const tools = [h("span", "muted", sizeOf(text)), tree && asText, copyButton(() => text)];
  return h("section", "", heading(title, tools), holder);
}

/** @type {Page.Tab} */
export const raw = {
  name: "raw",
  title: "Raw",
  async draw({ row, view, keep }) {
    const { request, rebuilt, original, response } = await view("raw");
    /** @type {[string, string | null | undefined][]} */
    const bodies = [
      [row.transport === "websocket" ? "Frame that was sent" : "Request", request.join("")],
      ["Full context, rebuilt from earlier turns", rebuilt?.join("")],
      ["Original request, as the client wrote it", original],
      [ended(row) ? "Response" : "Response so far", response],
    ];
    return bodies.map(
      ([title, text]) => typeof text === "string" && keep(title, text, () => body(title, text)),
    );
  },
};
