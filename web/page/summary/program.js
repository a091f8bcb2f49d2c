// The Summary's cards on any program: its functions, threads, waits and timed calls.
import { functionKey, functionName } from "page/bottom_up/calls.js";
import { el } from "page/dom.js";
import * as format from "page/format.js";
import { binsOf, percentileOf } from "page/series.js";
import * as state from "page/state.js";
import * as column from "page/summary/columns.js";
import { allThreads, card, shareBar, tabLink, unfilteredSamples, wholeRun } from "page/widgets/card.js";
import { table } from "page/widgets/table.js";
import { term } from "page/widgets/term.js";

/** @import { Json } from "page/data.js" */
/** @import { View } from "page/view.js" */

const ROWS = 8;
const PERCENTILES = { p50_ns: 0.5, p99_ns: 0.99, p999_ns: 0.999 };

/** @param {View} view */
export function functionsCard(view) {
  const { profile } = view;
  if (!profile) return false;
  const hot = profile.functions().filter((row) => row.self_samples).slice(0, ROWS);
  const link = (/** @type {Json} */ about) => state.link({ tab: "bottom-up", function: functionKey(about), at: undefined });
  const tools = [unfilteredSamples(view), tabLink("bottom-up", "All functions")];
  return card(
    { id: "functions", title: "Hottest functions", note: term("sample", format.counted(profile.count, "sample")), tools, isHalf: true },
    hot.length
      ? table({
          id: "hottest",
          rows: /** @type {Json[]} */ (hot),
          columns: [
            { ...column.text("name", "function", (row) => row.about.name), isWide: true, show: (_, { about }) => el("a", { href: link(about) }, functionName(about)) },
            { ...column.text("module", "module", (row) => row.about.module), show: (module) => el("span", { class: "quiet module", title: module }, module) },
            column.columnOf((pct) => shareBar(pct))("self_pct", "self", "self"),
          ],
        })
      : el("p", "quiet", "Nothing ran in this selection."),
  );
}

/** @param {View} view */
export function threadsCard(view) {
  // Of thousands of threads, only the busiest have buckets.
  const known = view.report.threads.filter((/** @type {Json} */ { tid }) => !view.isNarrowed || view.data.tracks.has(`threads/${tid}`));
  const rows = column.rowsOf(view, "threads", known, "tid");
  return (
    rows.some((row) => "cpu_pct" in row) &&
    card(
      { id: "threads", title: "Threads", note: rows.length > ROWS && format.count(rows.length), isHalf: true },
      table({
        id: "threads",
        rows,
        sort: "cpu_pct",
        limit: ROWS,
        columns: [
          { ...column.thread(view), isWide: true },
          column.columnOf((pct) => shareBar(pct))("cpu_pct", "running", "running"),
          column.percent("runnable_pct", "runnable", "runnable"),
          column.count("voluntary_switches", "sleeps", "switches"),
          column.count("involuntary_switches", "preempted", "switches"),
        ],
      }),
    )
  );
}

/** @param {View} view */
export function waitsCard(view) {
  /** @type {Json[] | undefined} */
  const waits = view.report.waits;
  if (!waits) return false;
  const inward = (/** @type {string[]} */ [last, ...callers]) => el("span", "code", last, el("span", "quiet", callers.map((name) => ` ← ${name}`)));
  return card(
    { id: "waits", title: term("waits", "Where threads slept"), note: [wholeRun(view), " ", allThreads(view)] },
    table({
      id: "waits",
      rows: waits,
      limit: 4,
      details: (wait) => el("ol", "stack code", [...wait.stack].reverse().map((name) => el("li", "", name))),
      columns: [
        { key: "stack", title: "the call that waits, and its callers", isText: true, isWide: true, value: (wait) => wait.stack.slice(0, wait.stack.lastIndexOf(wait.wait_call) + 1).reverse(), show: inward },
        column.columnOf((seconds) => format.time(seconds * 1e9))("seconds", "asleep"),
        column.columnOf((pct) => shareBar(pct, "--series-other"))("share_pct", "share"),
      ],
    }),
  );
}

/**
 * @param {View} view
 * @param {Json} call
 * @param {number} index
 */
export function callInRange(view, call, index) {
  const histogram = view.data.tracks.get(`calls/${index}`)?.histogram;
  const row = view.inRange(`calls/${index}`, call);
  if (!view.isNarrowed || !histogram) return row;
  const bins = binsOf(histogram, view.range);
  for (const [key, share] of Object.entries(PERCENTILES)) row[key] = Math.min(percentileOf(histogram, bins, share), row.max_ns);
  return row;
}

/** @param {View} view */
export function callsCard(view) {
  /** @type {Json[] | undefined} */
  const calls = view.report.calls;
  if (!calls?.length) return false;
  return card(
    { id: "calls", title: "Timed calls", note: allThreads(view), tools: tabLink("slow-calls", "Each slow call") },
    table({
      id: "timed",
      rows: calls.map((call, index) => callInRange(view, call, index)),
      columns: [
        { ...column.text("function", "function"), isWide: true, show: (name) => el("span", "code", name) },
        column.count("count", "calls"),
        column.time("p50_ns", "median", "percentile"),
        column.time("p99_ns", "p99", "percentile"),
        column.time("p999_ns", "p99.9", "percentile"),
        column.time("max_ns", "longest"),
        column.loss(column.count("slow_calls", "slow", "slow call")),
        column.unfiltered(view, { ...column.text("cause", "commonest cause", (call) => call.causes?.[0]?.cause), term: "cause" }),
      ],
    }),
  );
}

/** @param {View} view */
export function cacheLinesCard(view) {
  /** @type {Json[] | undefined} */
  const lines = view.report.cache_lines?.lines;
  if (!lines?.length) return false;
  const accesses = [column.count("loads", "loads", "loads"), column.count("stores", "stores"), column.count("hitm", "HITM", "HITM")];
  return card(
    { id: "cache-lines", title: term("contended cache line", "Contended cache lines"), note: [wholeRun(view), " ", allThreads(view)] },
    table({
      id: "cache-lines",
      rows: lines,
      limit: 5,
      rowKey: (line) => line.address,
      details: (line) =>
        table({ id: `line ${line.address}`, rows: line.accesses, columns: [column.text("function", "function"), column.thread(view), column.count("offset", "offset"), ...accesses] }),
      columns: [
        { ...column.text("address", "address"), show: (address) => el("span", "code", address) },
        { ...column.text("variable", "variable"), isWide: true },
        { ...column.text("sharing", "sharing"), term: "false sharing", show: (kind) => (["false", "true"].includes(kind) ? `${kind} sharing` : kind) },
        ...accesses,
        column.columnOf((pct) => shareBar(pct))("hitm_share_pct", "of all HITM", "HITM"),
      ],
    }),
  );
}
