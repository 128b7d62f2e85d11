import { holdsTarget, pairer } from "../data/pairing.js";
import { messageBlock } from "./chat.js";
import { lazyList } from "./lazy.js";

/**
 * @param {Api.Message[]} messages
 * @param {Parameters<typeof messageBlock>[3]} options
 * @param {number} [rebuilt] How many of the first were supplied by earlier turns.
 */
export function conversation(messages, options, rebuilt = 0) {
  const pair = pairer();
  const shown = messages
    .map((message, item) => ({ message, item, parts: pair(message, item) }))
    .filter(({ message, parts }) => parts.length > 0 || message.parts.length === 0);
  const at = shown.findIndex(({ parts }) =>
    parts.some((each) => holdsTarget(each, options.target)),
  );
  /** @param {(typeof shown)[number]} each */
  const draw = ({ message, item, parts }) =>
    messageBlock(
      message,
      parts,
      rebuilt > 0 && item >= rebuilt ? `${item + 1} · sent` : String(item + 1),
      options,
    );
  return lazyList(shown, draw, { height: 160, batch: 12, at }).node;
}
