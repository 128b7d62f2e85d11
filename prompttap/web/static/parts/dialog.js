import { h } from "../lib/dom.js";
import { iconButton } from "./controls.js";

/** Open a modal dialog, which leaves the page when it closes.
 * @param {string} title @param {string} look @param {Page.Child[]} content */
export function openDialog(title, look, ...content) {
  const close = iconButton("close", "Close", () => dialog.close());
  const head = h("div", "dialog-head", h("h2", "", title), close);
  const attributes = { class: look, "aria-label": title, onclose: () => dialog.remove() };
  /** @type {HTMLDialogElement} */
  const dialog = h("dialog", attributes, head, content);
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}
