/**
 * Place each message's parts, with every tool result moved under the call that it answers.
 * A result whose call is not among these messages stays where it is.
 */
export function pairer() {
  /** @type {Map<string, Page.Placed>} */
  const calls = new Map();

  /** @param {Api.Message} message @param {number} item */
  return (message, item) =>
    message.parts.flatMap((part, index) => {
      /** @type {Page.Placed} */
      const placed = { part, item, index, results: [] };
      if (!part.call_id) return [placed];
      if (part.kind === "tool_call") {
        calls.set(part.call_id, placed);
        return [placed];
      }
      const call = calls.get(part.call_id);
      call?.results.push(placed);
      return call ? [] : [placed];
    });
}

/** @param {Page.Placed} placed @param {Page.Target | null} target */
export const isTarget = ({ item, index }, target) => target?.item === item && target.part === index;

/** @param {Page.Placed} placed @param {Page.Target | null} target */
export function holdsTarget(placed, target) {
  return [placed, ...placed.results].some((each) => isTarget(each, target));
}

/** @param {Api.Part} part */
export const textOf = (part) => part.segments.map(({ text }) => text).join("");
