// The Summary's last cards: what was not measured, and what was recorded where and at what cost.
import { el } from "page/dom.js";
import * as format from "page/format.js";
import { card } from "page/widgets/card.js";
import { term } from "page/widgets/term.js";

/** @import { Json } from "page/data.js" */
/** @import { Content } from "page/dom.js" */
/** @import { View } from "page/view.js" */

/** @param {View} view */
export function notMeasuredCard({ report }) {
  const items = report.unavailable.flatMap((/** @type {Json} */ { what, why, remedy }) => [
    el("dt", "", what),
    el("dd", "", el("p", "", why), remedy && el("p", "quiet", remedy)),
  ]);
  return items.length > 0 && card({ id: "not-measured", title: term("not measured", "Not measured") }, el("dl", "facts", items));
}

/** @param {View} view */
export function runCard(view) {
  const { run, machine, overhead, probes, profile } = view.run.report;
  const written = new Set(probes.map((/** @type {Json} */ probe) => probe.what));
  /** @type {[Content, Content][]} */
  const facts = [
    [run.target === "import" ? "files" : "command", run.command && el("span", "code", run.command)],
    [term("exit status"), run.exit_status],
    ["recording", !run.complete && el("span", "loss", run.damaged_chunks ? "damaged" : "incomplete")],
    ["machine", machine && [machine.hostname, machine.cpu_model, machine.online_cpus && `CPUs ${machine.online_cpus}`, machine.kernel].filter(Boolean).join(" · ")],
    [term("sample", "sampling"), profile?.frequency_hz && `${profile.event} at ${format.count(profile.frequency_hz)} Hz`],
    [term("overhead"), overhead.estimated_pct > 0 && `${format.percent(overhead.estimated_pct)}, estimated`],
    [term("probe", "written into the target"), [...written].join(", ")],
    ["recorded by", run.version && `whystall ${run.version}`],
  ];
  const items = facts.flatMap(([name, value]) => (value ? [el("dt", "", name), el("dd", "", value)] : []));
  return card({ id: "run", title: "This run" }, el("dl", "facts", items));
}
