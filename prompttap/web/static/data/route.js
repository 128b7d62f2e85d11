// The URL's hash names what is shown, so every session, request, tab and block has a link.

/** @type {Record<Api.Section, string>} */
const TAB_OF_SECTION = {
  system: "system",
  tools: "tools",
  messages: "messages",
  parameters: "metadata",
  response: "response",
};

/** @returns {Page.Route} */
export function currentRoute() {
  const fields = new URLSearchParams(location.hash.slice(1));
  const text = (/** @type {string} */ name) => fields.get(name) ?? undefined;
  const id = (/** @type {string} */ name) =>
    /^\d+$/.test(text(name) ?? "") ? Number(text(name)) : undefined;
  return {
    session: text("session"),
    request: id("request"),
    tab: text("tab"),
    against: id("against"),
    block: text("block"),
    find: text("find"),
  };
}

/** @param {Page.Route} route */
export function href(route) {
  const fields = new URLSearchParams();
  for (const [name, value] of Object.entries(route)) {
    if (value !== undefined && value !== "") fields.set(name, String(value));
  }
  return `#${fields}`;
}

/** @param {Api.Location} location @param {string} [find] @returns {Page.Route} */
export function routeTo({ request, section, item, part }, find) {
  return { request, tab: TAB_OF_SECTION[section], block: `${item}.${part}`, find };
}

/** @param {Page.Route} route @returns {Page.Target | null} */
export function targetOf({ block, find = "" }) {
  if (!block) return null;
  const [item, part = 0] = block.split(".").map(Number);
  return { item, part, find };
}
