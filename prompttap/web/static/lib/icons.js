import { svg } from "./dom.js";

const RING = "M8 1.75a6.25 6.25 0 1 0 0 12.5a6.25 6.25 0 0 0 0-12.5";

/** Strokes on a 16 by 16 grid. */
const PATHS = {
  logo: "M3.5 5.5h9M8 5.5v6",
  chevron: "M6 4l4 4-4 4",
  search: "M7 2.5a4.5 4.5 0 1 0 0 9a4.5 4.5 0 0 0 0-9M10.5 10.5l3 3",
  copy: "M6.5 5.5h6a1 1 0 0 1 1 1v6a1 1 0 0 1-1 1h-6a1 1 0 0 1-1-1v-6a1 1 0 0 1 1-1M2.5 10V3.5a1 1 0 0 1 1-1H10",
  error: `${RING}M8 4.75v3.75M8 11v.1`,
  warning: "M8 2.25l6.25 11H1.75zM8 6.5v3M8 11.4v.1",
  note: `${RING}M8 7.5v3.75M8 5v.1`,
  help: `${RING}M6.2 6.4a1.8 1.8 0 1 1 2.7 1.5c-.6.4-.9.7-.9 1.3M8 11.3v.1`,
  theme: `${RING}M8 2v12M8 5l3.5-2M8 8.5l5.5-3.2M8 12l6-3.5`,
  pause: "M5.5 3.5v9M10.5 3.5v9",
  replay: "M2.75 8a5.25 5.25 0 1 0 1.75-3.9L2.75 5.75M2.75 2.5v3.25H6",
  follow: "M8 2.5v8M4.5 7.5L8 11l3.5-3.5M3.5 13.5h9",
  fold: "M5 2.5l3 3 3-3M5 13.5l3-3 3 3M3 8h10",
  user: "M8 2.5a2.5 2.5 0 1 0 0 5a2.5 2.5 0 0 0 0-5M3 13.5a5 3.75 0 0 1 10 0",
  subagent: "M3.5 2.5v4a3 3 0 0 0 3 3h6.5M10 6.5l3 3-3 3",
  tool: "M3 4.5L6.5 8 3 11.5M8.5 11.5H13",
  close: "M4 4l8 8M12 4l-8 8",
};

/** @param {keyof typeof PATHS} name */
export function icon(name) {
  const attributes = { class: `icon icon-${name}`, viewBox: "0 0 16 16", "aria-hidden": true };
  return svg("svg", attributes, svg("path", { d: PATHS[name] }));
}
