// How figures read. One that is not known is a dash, never a zero.

export const DASH = "–";
export const LIST_PRICES = "API list prices, which a subscription does not pay.";

const whole = new Intl.NumberFormat("en-US");
const short = new Intl.NumberFormat("en-US", { notation: "compact", maximumFractionDigits: 1 });
const money = new Intl.NumberFormat("en-US", { style: "currency", currency: "USD" });

/** @param {number} value */
export const exact = (value) => whole.format(value);

/** @param {number} value */
export const compact = (value) => short.format(value).replace("K", "k");

/** @param {number | null} value */
export function signed(value) {
  if (value === null) return DASH;
  return `${value < 0 ? "−" : "+"}${compact(Math.abs(value))}`;
}

/** @param {number | null} value */
export function dollars(value) {
  if (value === null) return DASH;
  if (value === 0 || value >= 0.0095) return money.format(value);
  return value < 0.0001 ? "<$0.0001" : `$${value.toFixed(value < 0.00095 ? 4 : 3)}`;
}

/** @param {number | null} value */
export function seconds(value) {
  if (value === null) return DASH;
  if (value < 0.9995) return `${Math.round(value * 1000)} ms`;
  if (value < 59.95) return `${value.toFixed(1)} s`;
  const rounded = Math.round(value);
  return `${Math.floor(rounded / 60)}m ${rounded % 60}s`;
}

/** @param {number} value */
export function bytes(value) {
  if (value < 1000) return `${value} B`;
  return value < 999_950 ? `${(value / 1e3).toFixed(1)} kB` : `${(value / 1e6).toFixed(1)} MB`;
}

/** @param {number} share From 0 to 1. */
export function percent(share) {
  if (share > 0 && share < 0.005) return "<1%";
  if (share < 1 && share >= 0.995) return ">99%";
  return `${Math.round(share * 100)}%`;
}

/** @param {number} count @param {string} noun */
export const counted = (count, noun) => `${exact(count)} ${noun}${count === 1 ? "" : "s"}`;

/** @param {string} text */
export const sizeOf = (text) => `${compact(text.length)} chars`;

/** @param {string} identifier Such as `cache_miss`. */
export const words = (identifier) => identifier.replaceAll("_", " ");

/** @param {number} epochSeconds */
export function moment(epochSeconds) {
  const date = new Date(epochSeconds * 1000);
  return date.toLocaleString(undefined, { dateStyle: "medium", timeStyle: "medium" });
}

/** @param {string} text */
export const preview = (text) => text.slice(0, 300).replace(/\s+/g, " ").trim();
