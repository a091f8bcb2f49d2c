// The Slow calls tab: one timed function, from its percentiles down to single calls.
import { el } from "page/dom.js";
import * as format from "page/format.js";
import { gapsCard, heatMapCard, histogramCard } from "page/slow_calls/durations.js";
import { causesCard, isSelected, outliersCard } from "page/slow_calls/outliers.js";
import * as state from "page/state.js";
import { callInRange } from "page/summary/program.js";
import { allThreads, card, cards, emptyNote, stats } from "page/widgets/card.js";
import { term } from "page/widgets/term.js";

/** @import { Json } from "page/data.js" */
/** @import { View } from "page/view.js" */

/**
 * @param {Json[]} calls
 * @param {number} shown
 */
function chooser(calls, shown) {
  const onchange = (/** @type {{target: HTMLSelectElement}} */ { target }) => state.set({ call: target.selectedIndex || undefined, cause: undefined });
  const options = calls.map((call, index) => el("option", { selected: index === shown }, `${call.function} (${format.count(call.slow_calls)} slow)`));
  return calls.length > 1 && el("select", { "aria-label": "Timed function", "data-focus": "call", onchange }, options);
}

/**
 * @param {View} view
 * @param {Json} call
 * @param {number} index
 */
function figuresCard(view, call, index) {
  const percentile = (/** @type {string} */ label, /** @type {string} */ key) => ({ label, term: "percentile", value: format.time(call[key]) });
  const note = [call.module, " ", allThreads(view)];
  const cost = "cost_ns" in call && [`Timing adds ${format.time(call.cost_ns)} a call, and `, term("floor", "an empty one"), ` reads ${format.time(call.floor_ns)}. `];
  return card(
    { id: "call", title: el("span", "code", call.function), note, tools: chooser(view.report.calls, index) },
    stats([
      { label: "calls", value: format.count(call.count || 0) },
      percentile("median", "p50_ns"),
      percentile("p99", "p99_ns"),
      percentile("p99.9", "p999_ns"),
      { label: "longest", value: format.time(call.max_ns) },
      { label: "slow", term: "slow call", value: format.count(call.slow_calls || 0), note: call.threshold_ns && `over ${format.time(call.threshold_ns)}` },
    ]),
    (cost || call.note) && el("p", "quiet footnote", cost, call.note),
  );
}

/** @param {View} view */
function draw(view) {
  const { calls, unavailable } = view.report;
  if (!calls?.length) {
    const missing = unavailable.filter((/** @type {Json} */ { what }) => /\bcalls?\b/.test(what));
    const text = "Name a function, and whystall times every call of it and says what happened inside the slow ones. The program needs no change.";
    return emptyNote("No function was timed", text, { command: "whystall record --call FUNCTION -p PID", missing });
  }
  const asked = state.getNumber("call") ?? 0;
  const index = calls[asked] ? asked : 0;
  const call = callInRange(view, calls[index], index);
  const track = view.data.tracks.get(`calls/${index}`);
  const histogram = call.count > 0 && track?.histogram;
  if (!histogram) return cards(figuresCard(view, call, index), el("p", "quiet", "It was not called in this selection."));

  const cause = state.get("cause");
  const outliers = call.outliers.filter((/** @type {Json} */ each) => isSelected(view, each) && (!cause || each.cause === cause));
  return cards(
    figuresCard(view, call, index),
    histogramCard(view, call, histogram),
    heatMapCard(view, call, { ...track, histogram }, { cause, outliers }),
    causesCard(view, call, cause),
    gapsCard(view, call),
    outliersCard(view, call, { cause, outliers }),
  );
}

/** @type {import("page/tabs.js").Tab} */
export const slowCalls = { id: "slow-calls", title: "Slow calls", draw, hasData: ({ report }) => Boolean(report.calls?.length) };
