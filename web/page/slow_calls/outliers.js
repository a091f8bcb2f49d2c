// The slow calls themselves: their causes, and what happened inside each.
import { el } from "page/dom.js";
import * as format from "page/format.js";
import * as state from "page/state.js";
import * as column from "page/summary/columns.js";
import { card, shareBar, wholeRun } from "page/widgets/card.js";
import { table } from "page/widgets/table.js";
import { maybeTerm, term } from "page/widgets/term.js";

/** @import { Content } from "page/dom.js" */
/** @import { Json } from "page/data.js" */
/** @import { View } from "page/view.js" */

const causeTerm = (/** @type {string} */ cause) => maybeTerm(`Slow calls: ${cause}`, cause);

/** @param {Json} outlier */
function middleOf({ time_s: start, duration_ns: duration }) {
  return start + duration / 2e9;
}

/**
 * A slow call or a gap is in the bucket that holds its middle, as it is for `report --from --to`.
 * @param {View} view
 * @param {Json} outlier
 */
export function isSelected(view, outlier) {
  return view.hasThread(outlier.tid) && (!view.isNarrowed || (middleOf(outlier) >= view.from && middleOf(outlier) < view.to));
}

/**
 * @param {View} view
 * @param {Json} call
 * @param {string | undefined} cause the chosen one
 */
export function causesCard(view, call, cause) {
  /** @type {Json[]} */
  const rows = call.causes;
  const lost = rows.reduce((sum, row) => sum + row.lost_ns, 0);
  const beats = call.beats.map((/** @type {Json} */ beat) =>
    el("p", "quiet footnote", term("beat", "A beat"), `: ${format.counted(beat.slow_calls, "slow call")} came every ${format.time(beat.period_ns)}`, beat.kernel_tick && ", the kernel's tick", beat.cause && ` (${beat.cause})`, "."),
  );
  return (
    rows.length > 0 &&
    card(
      { id: "causes", title: term("cause", "Causes"), note: ["Choose one to see its calls. ", wholeRun(view)], isHalf: true },
      table({
        id: "causes",
        rows,
        sort: "lost_ns",
        limit: 6,
        rowKey: (row) => row.cause,
        isChosen: (row) => row.cause === cause,
        onChoose: (row) => state.set({ cause: row.cause === cause ? undefined : row.cause }),
        columns: [
          { ...column.text("cause", "cause"), isWide: true, show: (name, { culprit }) => [causeTerm(name), " ", el("small", "quiet", culprit)] },
          column.count("count", "calls"),
          column.time("max_ns", "longest"),
          column.time("lost_ns", "time lost", "Slow calls: lost"),
          { key: "share", title: "share", value: (row) => (100 * row.lost_ns) / lost, show: (pct) => shareBar(pct, "--warning-0") },
        ],
      }),
      beats,
    )
  );
}

/**
 * The call from start to end, and each event at its place in it.
 * @param {Json} call
 * @param {Json} outlier
 */
function waterfall(call, outlier) {
  const share = (/** @type {number} */ ns) => `${Math.min((100 * ns) / outlier.duration_ns, 100)}%`;
  /** @type {(name: Content, kind: string, ns: number, offsetNs?: number, note?: string) => HTMLElement} */
  const line = (name, kind, ns, offsetNs = 0, note = "") =>
    el("li", "", el("span", "", name), el("span", "lane-of-call", el("i", { class: kind, style: { left: share(offsetNs), width: share(ns) } })), el("span", "", format.time(ns)), el("small", "quiet", note));
  const events = (outlier.events ?? []).map((/** @type {Json} */ event) => {
    const notes = [`at +${format.time(event.offset_ns)}`, event.count > 1 && `${event.count} times`, event.own_ns !== event.duration_ns && `${format.time(event.own_ns)} its own`];
    return line([causeTerm(event.kind), " ", el("span", "quiet", [event.culprit, event.detail].filter(Boolean).join(" "))], "event", event.duration_ns, event.offset_ns, notes.filter(Boolean).join(", "));
  });
  return el(
    "ol",
    "waterfall",
    line("this call", "call", outlier.duration_ns),
    events,
    outlier.callee && line([term("callee"), " ", el("span", "code", outlier.callee)], "unplaced", outlier.callee_ns, 0, "its start is not known"),
    format.isKnown(call.p50_ns) && line("the median call", "usual", call.p50_ns),
  );
}

/**
 * @param {View} view
 * @param {Json} call
 * @param {Json} outlier
 */
function inside(view, call, outlier) {
  const { caller, caller_file: file, caller_line: line } = outlier;
  const usual = (/** @type {string} */ name) => call.counters?.find((/** @type {Json} */ each) => each.name === name)?.usual;
  /** @type {[Content, Content][]} */
  const facts = [
    [term("cause"), [outlier.cause, outlier.detail && `: ${outlier.detail}`, " ", el("span", "badge", term(outlier.confidence))]],
    [term("handler", "in the kernel"), "handler_ns" in outlier && `${format.time(outlier.handler_ns)}, and about ${format.time(outlier.entry_exit_ns)} to enter and leave it`],
    ["called from", caller && el("span", "code", caller, file && el("span", "quiet", ` ${file}:${line}`))],
    ["arguments", outlier.arguments && el("span", "code", outlier.arguments.join(", "))],
    ...Object.entries(outlier.counters ?? {}).map(([name, count]) => /** @type {[Content, Content]} */ ([maybeTerm(name), `${format.count(count)}; usually ${format.scaled(usual(name))}`])),
  ];
  const bucket = view.data.bucketAt(middleOf(outlier));
  const zoom = el("a", { href: state.link(view.zoomToBuckets({ first: bucket, end: bucket + 1 })) }, "Zoom to this moment");
  return el(
    "div",
    "inside",
    waterfall(call, outlier),
    el("dl", "facts", facts.flatMap(([name, value]) => (value ? [el("dt", "", name), el("dd", "", value)] : []))),
    view.range.end - view.range.first > 1 && el("p", "", zoom),
  );
}

/**
 * @param {View} view
 * @param {Json} call
 * @param {{cause?: string, outliers: Json[]}} shown
 */
export function outliersCard(view, call, { cause, outliers }) {
  const chip = cause && el("button", { class: "chip", "aria-label": `Clear the filter: ${cause}`, onclick: () => state.set({ cause: undefined }) }, el("span", "", cause), "×");
  const dropped = call.outliers_dropped > 0 && `; ${format.count(call.outliers_dropped)} more in the run were only counted`;
  const showCause = (/** @type {string} */ name, /** @type {Json} */ { confidence }) => [causeTerm(name), confidence === "inferred" && name !== "unexplained" && el("small", "quiet", " ", term("inferred"))];
  const list = table({
    id: "outliers",
    rows: outliers,
    sort: "duration_ns",
    rowKey: (outlier) => `${call.function} ${outlier.tid} ${outlier.index}`,
    details: (outlier) => inside(view, call, outlier),
    columns: [
      column.time("duration_ns", "took"),
      column.columnOf((moment) => `${moment.toFixed(4)} s`)("time_s", "at"),
      column.count("index", "call", "index"),
      column.thread(view),
      column.count("cpu", "CPU"),
      column.time("gap_ns", "gap", "Slow calls: gap"),
      { ...column.text("cause", "cause"), term: "cause", show: showCause },
      { ...column.text("detail", "detail"), isWide: true },
    ],
  });
  return card(
    { id: "outliers", title: term("slow call", "Slow calls"), note: [format.counted(outliers.length, "call"), dropped, outliers.length > 0 && ". Open one to see inside it."], tools: chip },
    outliers.length ? list : el("p", "quiet", "None in this selection."),
  );
}
