import { filter, state, subscribe } from "../data/store.js";
import { h, paint } from "../lib/dom.js";
import { toggle } from "../parts/controls.js";

/** @param {"errorsOnly" | "hideNoise"} name */
export const flip = (name) => filter({ [name]: !state.filters[name] });

/** @param {"errorsOnly" | "hideNoise"} name @param {string} label @param {string} title */
function flag(name, label, title) {
  const node = toggle(label, title, () => flip(name));
  subscribe(({ filters: now }) => {
    node.ariaPressed = String(now[name]);
  });
  return node;
}

/** @param {"client" | "model"} name */
function choice(name) {
  const node = h("select", { "aria-label": `Filter by ${name}` });
  node.addEventListener("change", () => filter({ [name]: node.value }));
  subscribe(({ rows, filters: now }) => {
    const seen = new Set([...rows.values()].map((row) => row[name])).add(now[name]);
    const values = [...seen].filter(Boolean).sort();
    paint(node, values, () => [
      h("option", { value: "" }, `All ${name}s`),
      values.map((value) => h("option", { value }, value)),
    ]);
    if (node.value !== now[name]) node.value = now[name];
    node.classList.toggle("active", now[name] !== "");
  });
  return node;
}

/** @param {HTMLElement} last */
export function filters(last) {
  return h(
    "div",
    "toolbar filters",
    flag("errorsOnly", "Errors only", "Show only requests that failed or were cut"),
    flag("hideNoise", "Hide noise", "Hide token counts, quota checks, warm-ups and titles"),
    choice("client"),
    choice("model"),
    last,
  );
}
