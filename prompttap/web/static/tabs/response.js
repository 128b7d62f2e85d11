import { absent } from "../parts/absent.js";
import { pairSection } from "../parts/pairs.js";
import { replyBlocks } from "../parts/reply.js";

/** @type {Page.Tab} */
export const response = {
  name: "response",
  title: "Response",
  version: (row) => row.revision,
  async draw(context) {
    const { row, view, keep } = context;
    const found = await view("response");
    return [
      replyBlocks(found, context) ?? absent(row, "reply"),
      keep("other", found.unmodelled, () => pairSection("Other fields", found.unmodelled)),
    ];
  },
};
