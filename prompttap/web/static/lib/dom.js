// The only way in which the page makes nodes: a string child is always a text node.

/** @typedef {Record<string, string | number | boolean | null | undefined | ((event: any) => unknown)>} Attributes */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string | Attributes} attributes A class, or attributes and `on…` listeners.
 * @param {Page.Child[]} children
 */
export function h(tag, attributes = "", ...children) {
  return build(document.createElement(tag), attributes, children);
}

/** @param {string} tag @param {Attributes} attributes @param {Page.Child[]} children */
export function svg(tag, attributes, ...children) {
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * @template {Element} Built
 * @param {Built} element @param {string | Attributes} attributes @param {Page.Child[]} children
 */
function build(element, attributes, children) {
  const named = typeof attributes === "string" ? { class: attributes || null } : attributes;
  for (const [name, value] of Object.entries(named)) {
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (name.startsWith("aria-") && value === false) element.setAttribute(name, "false");
    else if (value !== false && value != null) element.setAttribute(name, String(value));
  }
  for (const node of nodes(children)) element.append(node);
  return element;
}

/** @param {Page.Child} child @returns {Node[]} */
function nodes(child) {
  if (Array.isArray(child)) return child.flatMap(nodes);
  if (!child) return [];
  return [typeof child === "string" ? new Text(child) : child];
}

/**
 * Make these the children. Those that stay are not touched, so they keep focus and selection.
 * @param {Element} parent @param {Page.Child[]} children
 */
export function sync(parent, ...children) {
  const wanted = new Set(nodes(children));
  for (const child of [...parent.childNodes]) if (!wanted.has(child)) child.remove();
  let next = parent.firstChild;
  for (const node of wanted) {
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
  }
}

/** @returns {Page.Keep} */
export function keeper() {
  /** @type {Map<string, {stamp: string, value: any}>} */
  const kept = new Map();
  return (key, data, create) => {
    const stamp = JSON.stringify(data);
    const found = kept.get(key);
    if (found?.stamp === stamp) return found.value;
    const value = create();
    kept.set(key, { stamp, value });
    return value;
  };
}

/** @type {WeakMap<Element, string>} */
const painted = new WeakMap();

/**
 * Draw the children again, but only if `data` has changed since last time.
 * @param {Element} parent @param {unknown} data @param {() => Page.Child} draw
 */
export function paint(parent, data, draw) {
  const stamp = JSON.stringify(data);
  if (painted.get(parent) === stamp) return;
  painted.set(parent, stamp);
  sync(parent, draw());
}

/**
 * The content security policy forbids style attributes, but not this.
 * @template {HTMLElement} Styled
 * @param {Styled} element @param {Record<string, string | number>} properties
 */
export function styled(element, properties) {
  for (const [name, value] of Object.entries(properties)) {
    element.style.setProperty(name, String(value));
  }
  return element;
}
