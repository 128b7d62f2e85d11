import { h } from "../lib/dom.js";

/** In the order in which they are stacked: what stays the same first. @type {Record<Api.Category, string>} */
export const CATEGORIES = {
  base_prompt: "Base prompt",
  tools: "Tool schemas",
  mcp: "MCP",
  instructions: "Instructions",
  memory: "Memory",
  skills: "Skills",
  hooks: "Hooks",
  context: "Injected context",
  user: "User",
  assistant: "Assistant",
  reasoning: "Reasoning",
  tool_results: "Tool results",
  images: "Images",
  unattributed: "Unattributed",
};

/** A patch of the colour that stands for a category, or for a kind of usage. @param {string} hue */
export const swatch = (hue) => h("span", `swatch hue-${hue}`);
