// Reads from a running tap. The feed stays open for as long as the page does: to the tap, that is
// what an open dashboard is.

const RETRY_MS = 1000;
const UNREACHABLE =
  "PromptTap is not answering. It stops with the agent, unless it is started with --keep.";

class ApiError extends Error {
  /** @param {string} message @param {number} status */
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/** @param {string} path @param {RequestInit} [options] */
async function call(path, options) {
  const token = encodeURIComponent(new URLSearchParams(location.search).get("token") ?? "");
  const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
  const response = await fetch(`api/${path}`, { ...options, headers }).catch((cause) => {
    throw new Error(UNREACHABLE, { cause });
  });
  if (response.ok) return response;
  const body = await response.json().catch(() => ({}));
  throw new ApiError(body.error ?? `PromptTap answered ${response.status}.`, response.status);
}

/** @param {(runs: Api.Run[]) => void} onRuns */
async function readFeed(onRuns) {
  const { body } = await call("feed");
  const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  while (reader) {
    const { done, value } = await reader.read();
    if (done) return;
    const lines = value.split("\n");
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop() ?? "";
    const runs = lines.filter((line) => line.trim()).map((line) => JSON.parse(line));
    if (runs.length) onRuns(runs);
  }
}

/** @type {Page.Source} */
export const live = {
  async watch(onRuns, onLost) {
    for (;;) {
      const failure = await readFeed(onRuns).catch((error) => error);
      if (failure?.status === 401) return onLost("unauthorized");
      onLost("lost");
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
  },

  async get(path, signal) {
    return (await call(path, { signal })).json();
  },

  async search(query, signal) {
    return (await call(`search?q=${encodeURIComponent(query)}`, { signal })).json();
  },

  async post(path, body) {
    return (await call(path, { method: "POST", body: JSON.stringify(body) })).json();
  },
};
