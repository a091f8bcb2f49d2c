// A recording of several hosts. The views show one at a time; the timeline shows them all.
import { el } from "page/dom.js";
import * as format from "page/format.js";
import * as state from "page/state.js";
import * as column from "page/summary/columns.js";
import { limitBadge } from "page/summary/verdict.js";
import { card, wholeRun } from "page/widgets/card.js";
import { table } from "page/widgets/table.js";
import { term } from "page/widgets/term.js";

/** @import { Data, Json } from "page/data.js" */
/** @import { View } from "page/view.js" */

/**
 * Threads are one host's own, so their filter goes with it.
 * @param {string} name
 */
function showHost(name) {
  state.set({ host: name, threads: undefined, at: undefined });
}

/** @param {Data} run */
export function hostChoice(run) {
  const buttons = run.hosts.map(({ hostName: name = "" }) =>
    el("button", { "aria-pressed": name === run.hostName, "data-focus": `host ${name}`, onclick: () => showHost(name) }, name),
  );
  return buttons.length > 1 && el("div", { class: "choice hosts", role: "group", "aria-label": "Host" }, buttons);
}

/** @param {View} view */
export function hostsCard(view) {
  /** @type {Json[]} */
  const rows = view.data.hosts.map(({ report }) => ({ ...report.host, ...report.verdict, ...report.run }));
  return (
    rows.length > 1 &&
    card(
      { id: "hosts", title: term("host", "Hosts"), note: ["Choose one to see it in the views. ", wholeRun(view)] },
      table({
        id: "hosts",
        rows,
        rowKey: (host) => host.name,
        isChosen: (host) => host.name === view.run.hostName,
        onChoose: (host) => showHost(host.name),
        columns: [
          column.text("name", "host"),
          { ...column.text("from_s", "time"), show: (from, host) => format.span(from, from + host.duration_s) },
          column.columnOf((ns) => `± ${format.time(ns)}`)("clock_error_ns", "clock error", "clock error"),
          { ...column.text("limit", "verdict"), show: limitBadge },
          { ...column.text("summary", ""), isWide: true, show: (summary) => el("span", { title: summary }, summary) },
        ],
      }),
    )
  );
}
