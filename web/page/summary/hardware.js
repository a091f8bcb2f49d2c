// The Summary's cards on the hardware: the top-down tree, PCIe and DRAM.
import { el } from "page/dom.js";
import * as format from "page/format.js";
import { trackOf } from "page/platform/pcie.js";
import * as state from "page/state.js";
import * as column from "page/summary/columns.js";
import { allThreads, card, shareBar, stats, tabLink, wholeRun } from "page/widgets/card.js";
import { histogram, smallHistogram } from "page/widgets/histogram.js";
import { unlessTimed } from "page/widgets/over_time.js";
import { table } from "page/widgets/table.js";
import { maybeTerm, term } from "page/widgets/term.js";
import { tipOf, withTip } from "page/widgets/tooltip.js";

/** @import { Json } from "page/data.js" */
/** @import { View } from "page/view.js" */

/**
 * The first level of top-down, in its usual order, with its colours.
 * @type {Record<string, string>}
 */
export const LEVEL_1 = {
  retiring: "--series-2",
  bad_speculation: "--series-3",
  frontend_bound: "--series-0",
  backend_bound: "--series-1",
  smt_contention: "--series-other",
};

const LEAST_LABELLED_PCT = 10;
const MEAN = "Its formula is not a ratio of sums, so this is the mean of the range's buckets. 'whystall report --from --to' works it out for the range as a whole.";

/** @param {string} node */
export function nodeTitle(node) {
  return node.replaceAll("_", " ").replace(/\b(dram|smt|l\d|[id]tlb|fp|dsb|mite)\b/g, (word) => word.toUpperCase());
}

/**
 * Level 1, end to end.
 * @param {Record<string, number>} shares by node
 * @param {boolean} [isLabelled]
 */
export function slotsBar(shares, isLabelled = false) {
  const nodes = Object.keys(LEVEL_1).filter((node) => format.isKnown(shares[node]));
  const parts = nodes.map((node) =>
    el("span", { style: { width: `${shares[node]}%`, "--colour": `var(${LEVEL_1[node]})` } }, isLabelled && shares[node] >= LEAST_LABELLED_PCT && nodeTitle(node)),
  );
  return withTip(el("span", isLabelled ? "slots labelled" : "slots", parts), () =>
    tipOf("Top-down", nodes.map((node) => [nodeTitle(node), format.percent(shares[node])])),
  );
}

/**
 * The way to the bottleneck is open, and the rest on request.
 * @param {View} view
 * @param {Json[]} nodes
 */
function tree(view, nodes) {
  const byName = new Map(nodes.map((/** @type {Json} */ node) => [node.name, node]));
  const showsAll = state.isUnfolded("top-down");
  /** @type {Json[]} */
  const rows = nodes.filter((/** @type {Json} */ node) => showsAll || (byName.get(node.parent)?.on_path ?? true));
  /** @type {(node: Json | undefined) => string} */
  const colour = (node) => (node ? (LEVEL_1[node.name] ?? colour(byName.get(node.parent))) : "--series-other");
  const items = rows.map((node) =>
    el(
      "li",
      { class: node.on_path && "on-path", style: { "--level": node.level - 1 }, "data-node": node.name },
      el("span", "", maybeTerm(node.name, nodeTitle(node.name)), " ", node.name === view.report.cpu.bottleneck && [el("span", "badge bad", term("bottleneck")), " ", wholeRun(view)]),
      el("span", "", node.isMean && withTip(el("span", { class: "term quiet", tabindex: 0 }, "about"), () => MEAN), " ", shareBar(node.share_pct, colour(node))),
    ),
  );
  const onclick = () => state.unfold(!showsAll, "top-down");
  const toggle = el("button", { class: "link", onclick, "data-focus": "top-down" }, showsAll ? "Show less" : `Show all ${nodes.length} nodes`);
  return [el("ul", "tree", items), (showsAll || rows.length < nodes.length) && el("div", "", toggle)];
}

/** @param {View} view */
function topDownCard(view) {
  if (!view.report.cpu) return false;
  const cpu = view.inRange("cpu", view.report.cpu);
  /** @type {Json[]} */
  const nodes = (cpu.tree ?? []).map((/** @type {Json} */ node) => {
    const id = `cpu.tree/${node.name}`;
    return { ...view.inRange(id, node), isMean: view.isNarrowed && view.data.tracks.get(id)?.series[0]?.is_fit };
  });
  return card(
    { id: "top-down", title: cpu.tree ? term("top-down", "Top-down") : "Cores", note: [cpu.model, " ", unlessTimed(view, "cpu"), " ", allThreads(view)], isHalf: true },
    stats([
      { label: "IPC", term: "IPC", value: format.fixed(cpu.ipc) },
      { label: "frequency", term: "GHz", value: format.inUnit(cpu.ghz, "GHz") },
      { label: "cycles a packet", term: "cycles a packet", value: format.count(cpu.cycles_per_packet), note: wholeRun(view) },
      { label: "LLC misses", term: "LLC misses", value: format.percent(cpu.llc_miss_pct) },
      { label: "branch misses", term: "branch misses", value: format.percent(cpu.branch_miss_pct) },
      { label: "counted", term: "coverage", value: format.percent(cpu.coverage_pct < 100 ? cpu.coverage_pct : NaN), note: wholeRun(view) },
    ]),
    cpu.tree && [slotsBar(Object.fromEntries(nodes.map((node) => [node.name, node.share_pct])), true), ...tree(view, nodes)],
  );
}

/**
 * @param {Json[]} steps of ten points
 * @param {string} key of the time in each
 */
function utilisationBins(steps, key) {
  return steps.map((step) => ({
    label: `${step.from_pct}–${step.from_pct + 10}% used`,
    tick: step.from_pct % 30 === 0 ? `${step.from_pct}–${step.from_pct + 10}%` : undefined,
    count: step[key],
  }));
}

/**
 * @param {View} view
 * @param {string} title
 * @param {Json[] | undefined} steps
 */
function utilisation(view, title, steps) {
  return steps && el("figure", "", el("figcaption", "", title, " ", wholeRun(view)), histogram({ title, bins: utilisationBins(steps, "time_pct") }));
}

/** @param {View} view */
function pcieCard(view) {
  /** @type {Json[]} */
  const counted = (view.report.pcie ?? []).filter((/** @type {Json} */ device) => "counted_at" in device);
  /** @type {Json[]} */
  const modelled = view.report.pcie_load ?? [];
  const rows = counted.map((device) => view.inRange(trackOf(device), device));
  const bar = column.columnOf((pct) => shareBar(pct));
  const overTime = column.columnOf((steps) => smallHistogram({ title: "Time by use of the link", bins: utilisationBins(steps, "duration_s") }, "0", "100%"));
  const measured = [
    { ...column.text("label", "device"), isWide: true },
    column.bytesPerSecond("inbound_write_bytes_per_s", "DMA writes", "inbound write"),
    column.bytesPerSecond("inbound_read_bytes_per_s", "DMA reads", "inbound read"),
    column.bytesPerSecond("outbound_write_bytes_per_s", "MMIO writes", "outbound write"),
    column.bytesPerSecond("outbound_read_bytes_per_s", "MMIO reads", "outbound read"),
    column.unfiltered(view, bar("utilisation_pct", "link used", "link utilisation")),
    column.unfiltered(view, overTime("utilisation_histogram", "time by use", "link utilisation")),
  ];
  const model = [
    column.text("nic", "NIC"),
    { ...column.text("link", "link", ({ gen, width }) => `Gen${gen} x${width}`), term: "PCIe link" },
    column.pps("crossing_pps", "crossing", "ceiling"),
    column.pps("usable_ceiling_pps", "ceiling", "ceiling"),
    bar("upstream_usable_pct", "to host", "usable capacity"),
    bar("downstream_usable_pct", "to device", "usable capacity"),
  ];
  return (
    rows.length + modelled.length > 0 &&
    card(
      { id: "pcie", title: ["PCIe and ", term("MMIO")], tools: tabLink("platform", "Platform") },
      rows.length > 0 && table({ id: "pcie", rows, columns: measured, limit: 6 }),
      modelled.length > 0 && [el("h3", "", "Worked out by ", term("NIC model", "the model"), ", not measured ", wholeRun(view)), table({ id: "pcie-model", rows: modelled, columns: model })],
    )
  );
}

/** @param {View} view */
function dramCard(view) {
  if (!view.report.memory) return false;
  const memory = view.inRange("memory", view.report.memory);
  const isMeasured = format.isKnown(memory.peak_bytes_per_s);
  const figures = stats([
    { label: "total", term: "DRAM bandwidth", value: format.bandwidth(memory.total_bytes_per_s) },
    { label: "read", term: "DRAM bandwidth", value: format.bandwidth(memory.read_bytes_per_s), note: memory.estimated_from && "estimated" },
    { label: "written", term: "DRAM bandwidth", value: format.bandwidth(memory.write_bytes_per_s) },
    { label: "peak", term: isMeasured ? "measured peak" : "theoretical peak", value: format.bandwidth(memory.peak_bytes_per_s ?? memory.theoretical_bytes_per_s), note: !isMeasured && "in theory" },
    { label: "of peak", term: "measured peak", value: format.percent(memory.dram_pct) },
    { label: "UPI", term: "UPI", value: format.bandwidth(memory.upi_bytes_per_s) },
  ]);
  const charts = [
    utilisation(view, "Time by share of the peak", memory.dram_histogram),
    utilisation(view, "Time by use of UPI", memory.upi_histogram),
  ];
  return figures && card({ id: "dram", title: term("DRAM bandwidth", "DRAM"), note: unlessTimed(view, "memory"), tools: tabLink("platform", "Platform"), isHalf: true }, figures, el("div", "charts", charts));
}

/** @param {View} view */
function countersCard(view) {
  const { metrics = [] } = view.report;
  const counters = column.rowsOf(view, "counters", view.report.counters, "event", "core_type");
  const name = (/** @type {string} */ key) => ({ ...column.text(key, key === "name" ? "metric" : key), show: (/** @type {string} */ text) => maybeTerm(text) });
  const coverage = column.unfiltered(view, column.percent("coverage_pct", "counted", "coverage"));
  return (
    counters.length + metrics.length > 0 &&
    card(
      { id: "counters", title: term("event", "Counters"), note: [unlessTimed(view, ["counters", counters[0]?.event, counters[0]?.core_type ?? []].flat().join("/")), " ", allThreads(view)], isHalf: true },
      counters.length > 0 &&
        table({ id: "counters", rows: counters, limit: 8, columns: [name("event"), column.text("core_type", "core"), column.count("count", "count"), column.perSecond("per_s", "rate"), coverage] }),
      metrics.length > 0 &&
        table({ id: "metrics", rows: metrics, columns: [name("name"), column.unfiltered(view, column.columnOf((value, { unit }) => format.inUnit(value, unit))("value", "value")), coverage] }),
    )
  );
}

/** @param {View} view */
export function hardwareCards(view) {
  return [pcieCard, topDownCard, dramCard, countersCard].map((draw) => draw(view));
}
