import { state } from "../data/store.js";
import { diff } from "./diff.js";
import { messages } from "./messages.js";
import { metadata } from "./metadata.js";
import { overview } from "./overview.js";
import { raw } from "./raw.js";
import { response } from "./response.js";
import { sources } from "./sources.js";
import { stream } from "./stream.js";
import { system } from "./system.js";
import { tools } from "./tools.js";

/** The first is the one that a request opens on. */
export const TABS = [
  diff,
  overview,
  sources,
  system,
  tools,
  messages,
  response,
  stream,
  raw,
  metadata,
];

export const currentTab = () => TABS.find(({ name }) => name === state.route.tab) ?? TABS[0];
