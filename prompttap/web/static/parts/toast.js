import { h, sync } from "../lib/dom.js";

const SHOWN_MS = { note: 1500, error: 6000 };

export const toasts = h("div", { class: "toasts", role: "status" });

/** @param {string} message @param {"note" | "error"} [tone] */
export function toast(message, tone = "note") {
  const shown = h("div", `toast toast-${tone}`, message);
  sync(toasts, shown);
  setTimeout(() => shown.remove(), SHOWN_MS[tone]);
}

/** @param {Error} error */
export const toastError = (error) => toast(error.message, "error");
