/** A pattern for exactly these words, ignoring case. @param {string} text */
export function literal(text) {
  return new RegExp(text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "iu");
}

/** @param {string} text @param {string} wanted */
export const holds = (text, wanted) => literal(wanted).test(text);
