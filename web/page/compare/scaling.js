// The Scaling tab: the rate against the number of cores, under the ceilings that might explain it.
import { el } from "page/dom.js";
import * as format from "page/format.js";
import * as column from "page/summary/columns.js";
import { limitBadge, remark } from "page/summary/verdict.js";
import { linearAxis } from "page/widgets/axes.js";
import { card, cards, shareBar } from "page/widgets/card.js";
import { chart, legendEntry } from "page/widgets/chart.js";
import { table } from "page/widgets/table.js";
import { term } from "page/widgets/term.js";
import { tipOf } from "page/widgets/tooltip.js";

/** @import { Json } from "page/data.js" */
/** @import { Mark } from "page/widgets/chart.js" */

/** @type {Record<string, string>} */
const CEILINGS = { offered: "offered", link: "link", pcie: "PCIe", pcie_forwarding: "PCIe if forwarding" };
/** A ceiling further above the curve than this would flatten it, and is only listed. */
const MOST_ROOM = 1.5;
const MOST_TICKS = 16;

/**
 * @param {Json} curve
 * @param {(rate: number) => string} show
 */
function ceilingsOf(curve, show) {
  const { offered } = curve.points.find((/** @type {Json} */ point) => point.rate === curve.peak_rate) ?? {};
  const bands = { ...curve.ceilings, ...(offered && { offered: { low: offered } }) };
  return Object.entries(bands).map(([key, { low, high = low }]) => ({
    low,
    high,
    label: `${CEILINGS[key]} ${show(low)}${high > low ? ` to ${show(high)}` : ""}`,
    isNear: low <= MOST_ROOM * curve.peak_rate,
  }));
}

/**
 * @param {Json} curve
 * @param {(rate: number) => string} show
 * @param {ReturnType<typeof ceilingsOf>} ceilings
 */
function curveChart(curve, show, ceilings) {
  /** @type {Json[]} */
  const points = curve.points;
  const end = points[points.length - 1].cores * 1.04;
  const round = linearAxis([end], format.count).ticks.filter((tick) => tick <= end && Number.isInteger(tick));
  const ticks = end <= MOST_TICKS + 1 ? Array.from({ length: Math.floor(end) }, (_, index) => index + 1) : round;
  const x = { place: (/** @type {number} */ cores) => cores / end, ticks, show: format.count, title: "cores" };
  const y = linearAxis([...points.map((point) => point.most_rate ?? point.rate), ...ceilings.map(({ low }) => low)].map((rate) => 1.05 * rate), show);
  const top = y.ticks[y.ticks.length - 1];
  const reach = Math.min(end, top / points[0].per_core);
  const at = points.map((point) => [point.cores, point.rate]);
  /** @type {Mark} */
  const inStep = { style: "dotted", colour: "--series-other", shapes: [[[0, 0], [reach, reach * points[0].per_core]]] };
  /** @type {Mark} */
  const measured = { style: "dots", colour: "--series-0", shapes: at.map((point) => [point]) };
  const spreads = points.filter(({ runs }) => runs > 1).map((point) => [[point.cores, point.least_rate], [point.cores, point.most_rate]]);
  const stops = points.map((point) => ({
    from: point.cores - end / 100,
    to: point.cores + end / 100,
    tip: () => tipOf(format.counted(point.cores, "core"), [["rate", show(point.rate)], ["per core", show(point.per_core)], ["efficiency", format.percent(point.efficiency_pct)]]),
  }));
  return chart({
    title: `Rate by cores ${curve.name ?? ""}`,
    legend: [legendEntry(measured, "measured"), legendEntry(inStep, term("efficiency", "in step with the cores"))],
    x,
    y,
    stops,
    marks: [
      { style: "area", colour: "--series-1", shapes: ceilings.map(({ low, high }) => [[0, low], [end, Math.min(high, top)]]) },
      inStep,
      { style: "plain", colour: "--series-0", shapes: [at, ...spreads] },
      measured,
    ],
    rules: ceilings.map(({ low, label }) => ({ y: low, label })),
    heightPx: 280,
  });
}

/**
 * @param {Json} curve
 * @param {number} index
 * @param {Json[]} curves
 */
function curveCard(curve, index, curves) {
  const show = (/** @type {number} */ rate) => format.scaled(rate, curve.unit);
  const ceilings = ceilingsOf(curve, show);
  const far = ceilings.filter(({ isNear }) => !isNear).map(({ label }) => label);
  const { verdict } = curve;
  const rate = column.columnOf(show);
  const cores = (/** @type {number} */ count) => [count, " ", count === curve.plateau_from_cores && el("span", "badge", term("plateau", "levels off"))];
  const points = table({
    id: `curve ${index}`,
    rows: curve.points,
    columns: [
      { ...column.text("cores", "cores"), show: cores },
      rate("rate", "rate"),
      rate("per_core", "per core"),
      column.columnOf((pct) => shareBar(pct))("efficiency_pct", "efficiency", "efficiency"),
      { ...column.count("runs", "runs"), value: ({ runs }) => (runs > 1 ? runs : undefined) },
      column.percent("dram_pct", "DRAM", "measured peak"),
      { ...column.text("limit", "verdict"), show: limitBadge },
    ],
  });
  const badges = verdict && el("span", "badges", limitBadge(verdict.limit), el("span", "badge", term(verdict.confidence)));
  return card(
    { id: `curve-${index}`, title: [term("scaling curve", "Scaling"), curves.length > 1 && curve.name && ` of ${curve.name}`], note: badges },
    verdict && el("p", "headline", verdict.summary),
    el("dl", "remarks", remark("Next step", verdict?.next_step), remark("Ruled out", verdict?.ruled_out?.join("; ")), remark("Off the chart", far.join("; "))),
    el("div", "curve", curveChart(curve, show, ceilings.filter(({ isNear }) => isNear)), points),
  );
}

/** @type {import("page/tabs.js").Tab} */
export const scaling = {
  id: "scaling",
  title: "Scaling",
  draw: ({ report }) => cards(report.scaling.map(curveCard)),
  applies: ({ report }) => Boolean(report.scaling),
};
