// Reads from the capture inside a single-file export. It makes no network request.

import { literal } from "../lib/find.js";

const MOST_HITS = 200;
const SNIPPET_BEFORE = 40;
const SNIPPET_AFTER = 100;

/** @param {string} base64 @returns {Promise<Api.Embedded>} */
async function unpack(base64) {
  const binary = atob(base64);
  const packed = new Uint8Array(binary.length);
  for (let index = 0; index < binary.length; index++) packed[index] = binary.charCodeAt(index);
  const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip"));
  return JSON.parse(await new Response(stream).text());
}

/** @param {any} value @param {unknown[]} pool @returns {any} */
function expand(value, pool) {
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map((item) => expand(item, pool));
  /** @type {[number, number][] | undefined} */
  const ranges = value.$pool;
  if (ranges) return ranges.flatMap(([start, end]) => expand(pool.slice(start, end), pool));
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, expand(item, pool)]));
}

/** @param {Api.Searchable[]} blocks @param {string} query @returns {Api.Search} */
function searchIn(blocks, query) {
  const pattern = literal(query);
  const hits = [];
  for (const { text, ...block } of blocks) {
    const at = text.search(pattern);
    if (at < 0) continue;
    if (hits.length === MOST_HITS) return { hits, more: true };
    const snippet = text.slice(Math.max(0, at - SNIPPET_BEFORE), at + query.length + SNIPPET_AFTER);
    hits.push({ ...block, snippet });
  }
  return { hits, more: false };
}

/** @param {string} base64 @returns {Page.Source} */
export function embedded(base64) {
  const capture = unpack(base64);

  /** @param {string} path */
  async function get(path) {
    const { views, pool } = await capture;
    if (!(path in views)) throw new Error("This export does not hold that view.");
    return expand(views[path], pool);
  }

  return {
    get,
    watch: (onRuns, onLost) =>
      get("run").then(
        (run) => onRuns([run]),
        () => onLost("damaged"),
      ),
    search: async (query) => searchIn(await get("searchable"), query),
    post: () => Promise.reject(new Error("An export cannot send requests.")),
  };
}
