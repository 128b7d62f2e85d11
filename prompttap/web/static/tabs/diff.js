import { pairer } from "../data/pairing.js";
import { href, routeTo } from "../data/route.js";
import { promptVersion } from "../data/status.js";
import { state } from "../data/store.js";
import { h, sync } from "../lib/dom.js";
import { counted } from "../lib/format.js";
import { runs } from "../lib/runs.js";
import { absent } from "../parts/absent.js";
import { messageBlock } from "../parts/chat.js";
import { comparePicker } from "../parts/compare.js";
import { badge, toggle } from "../parts/controls.js";
import { diffLines, diffText } from "../parts/diff-lines.js";
import { fold, summaryLine } from "../parts/fold.js";
import { lazyList } from "../parts/lazy.js";
import { replyBlocks } from "../parts/reply.js";

const TONES = { added: "good", removed: "error", changed: "warning", unchanged: "plain" };
/** From this many alike, a run of changes folds into one line. */
const LONG_RUN = 5;

/** @param {Api.Change} change @param {Api.Row} row */
function unchanged({ title, section, location }, row) {
  const route = {
    ...routeTo(location ?? { request: row.id, section, item: 0, part: 0 }),
    block: "",
  };
  return h("p", "unchanged", h("a", { href: href(route) }, title), " unchanged");
}

/** @param {Api.Change} change @param {boolean} open */
function linesChange({ status, title, lines, location, noise }, open) {
  const name = [badge(status, TONES[status]), title];
  const link =
    location && h("a", { class: "in-place", href: href(routeTo(location)) }, "Show in place");
  const body = () => [diffLines(lines), link];
  const summary = summaryLine(name, "", noise && badge("noise"));
  return fold(summary, body, { open, look: "card change", copy: () => diffText(lines) });
}

/** A short value needs no fold: `max_tokens 1024 → 2048`. @param {Api.Change} change */
function shortValue({ status, title, lines, noise }) {
  const values = lines.map(({ op, spans }) =>
    h(
      op === "removed" ? "del" : "ins",
      "",
      spans.map(([text]) => text),
    ),
  );
  const shown = h("span", "values", values[0], values[1] && [" → ", values[1]]);
  return h(
    "div",
    "setting",
    badge(status, TONES[status]),
    h("code", "", title),
    shown,
    noise && badge("noise"),
  );
}

/** @param {Api.Change} change */
function isShortValue({ section, lines }) {
  const size = lines.flatMap(({ spans }) => spans).reduce((sum, [text]) => sum + text.length, 0);
  const shape = lines.map(({ op }) => op).join();
  return (
    section === "parameters" && size < 200 && ["added", "removed", "removed,added"].includes(shape)
  );
}

/** Changes of one section and status, with each tool result under its call.
 * @param {Api.Change[]} changes @param {boolean} open */
function alike(changes, open) {
  const pair = pairer();
  const items = changes
    .map((change, index) => ({ change, parts: change.message && pair(change.message, index) }))
    .filter(({ change, parts }) => parts?.length !== 0 || change.message?.parts.length === 0);
  /** @param {(typeof items)[number]} item */
  function draw({ change, parts }) {
    const { message, status, location } = change;
    if (isShortValue(change)) return shortValue(change);
    if (!message || !parts) return linesChange(change, open);
    const place = location ? `${status} · ${location.item + 1}` : status;
    return h("div", `whole whole-${status}`, messageBlock(message, parts, place, { target: null }));
  }
  return lazyList(items, draw, { height: open || changes[0].message ? 140 : 40, batch: 12 }).node;
}

/** @param {Api.Change[]} changes @param {Api.Row} row */
function run(changes, row) {
  const [{ status, section }] = changes;
  if (status === "unchanged") return changes.map((change) => unchanged(change, row));
  const worthReading = section === "parameters" || (section === "messages" && status !== "removed");
  if (worthReading || changes.length < LONG_RUN)
    return alike(changes, status === "changed" || changes.length === 1);
  const names = changes.slice(0, 20).map(({ title }) => title);
  const noun =
    { system: "system block", tools: "tool" }[/** @type {string} */ (section)] ?? "message";
  const name = [badge(status, TONES[status]), counted(changes.length, noun)];
  return fold(summaryLine(name, names.join(", ")), () => alike(changes, false), {
    look: "card run",
  });
}

/** @param {Api.Change[]} changes @param {Api.Row} row */
function sections(changes, row) {
  return runs(changes, ({ section }) => section).map((own) => {
    const all = runs(own, ({ status }) => status);
    const lead = own[0].status === "unchanged" ? all.shift() : undefined;
    const top = h("div", "section-top", h("h3", "", own[0].section), lead && run(lead, row));
    const rest = lazyList(all, (each) => run(each, row), { height: 120, batch: 12 });
    return h("section", "diff-section", top, rest.node);
  });
}

/** @param {Api.RequestViews["diff"]} view @param {Api.Row} row */
function whole({ against, summary, changes }, row) {
  if (changes.length === 0) return absent(row, "prompt");
  const signal = changes.filter(({ noise }) => !noise);
  const body = h("div", "", sections(signal, row));
  const label = `Show noise (${changes.length - signal.length})`;
  const noise = toggle(label, "Differences that mean nothing, such as a moved cache marker", () => {
    const shown = noise.ariaPressed !== "true";
    noise.ariaPressed = String(shown);
    sync(body, sections(shown ? changes : signal, row));
  });
  const picker =
    state.run?.mode === "export"
      ? against !== null && h("span", "compare", `Against #${against}`)
      : comparePicker(row, against);
  const top = [h("p", "diff-summary", summary), signal.length < changes.length && noise, picker];
  return h("div", "", h("div", "panel-bar", top), body);
}

function replySection() {
  const body = h("div", "reply");
  return { body, node: h("section", "diff-section answer", h("h3", "", "Reply"), body) };
}

/** What was new in the request, and then the reply, which is what the row's title speaks of.
 * @type {Page.Tab} */
export const diff = {
  name: "diff",
  title: "Diff",
  version: (row) => row.revision,
  async draw(context) {
    const { row, view, keep } = context;
    const against = state.run?.mode === "export" ? undefined : state.route.against;
    const query = against === undefined ? "" : `?against=${against}`;
    const [found, reply] = await Promise.all([
      keep("changes", promptVersion(row), () => view("diff", query)),
      view("response"),
    ]);
    const blocks = replyBlocks(reply, context);
    const { body, node } = keep("reply", null, replySection);
    sync(body, blocks);
    return [keep("diff", [found, row.problems], () => whole(found, row)), blocks && node];
  },
};
