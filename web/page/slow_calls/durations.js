// How long the calls took: in all, over time, and after gaps of each length.
import { el } from "page/dom.js";
import * as format from "page/format.js";
import { binsOf, figureOf, percentileOf } from "page/series.js";
import { logAxis } from "page/widgets/axes.js";
import { card, wholeRun } from "page/widgets/card.js";
import { chart, legendEntry } from "page/widgets/chart.js";
import { alongRange } from "page/widgets/over_time.js";
import { term } from "page/widgets/term.js";
import { tipOf } from "page/widgets/tooltip.js";

/** @import { Histogram, Json, Track } from "page/data.js" */
/** @import { View } from "page/view.js" */
/** @import { Mark } from "page/widgets/chart.js" */

const MOST_COLUMNS = 100;
const MOST_HEAT_ROWS = 44;
const SHADES = [0.22, 0.36, 0.5, 0.66, 0.82, 1];
const MOST_DOTS = 2000;

/** @param {number[]} counts */
const sum = (counts) => counts.reduce((all, more) => all + more, 0);

/**
 * Joins neighbouring bins, from the first that has a count to the last.
 * @param {Histogram} histogram
 * @param {number[]} counts
 * @param {number} most
 */
function bandsOf({ edges }, counts, most) {
  const used = counts.flatMap((count, bin) => (count ? bin : []));
  const length = used[used.length - 1] - used[0] + 1;
  const width = Math.ceil(length / most);
  const bands = Array.from({ length: Math.ceil(length / width) }, (_, index) => {
    const first = used[0] + index * width;
    const end = Math.min(first + width, counts.length);
    return { from: edges[first], to: edges[end], countIn: (/** @type {number[]} */ bins) => sum(bins.slice(first, end)) };
  });
  return { bands, axis: logAxis(Math.max(bands[0].from / 1.3, 0.1), bands[bands.length - 1].to * 1.3, format.time) };
}

/** @param {{from: number, to: number}} band */
function bandTitle({ from, to }) {
  return `${format.time(from)} – ${format.time(to)}`;
}

/**
 * @param {View} view
 * @param {Json} call with the range's figures
 * @param {Histogram} histogram
 */
export function histogramCard(view, call, histogram) {
  const counts = binsOf(histogram, view.range);
  const { bands, axis } = bandsOf(histogram, counts, MOST_COLUMNS);
  const columns = bands.map((band) => ({ ...band, count: band.countIn(counts) }));
  const total = sum(counts);
  const shapes = columns.filter(({ count }) => count).map(({ from, to, count }) => [[from, 0], [to, count]]);
  const rules = [
    { x: call.p50_ns, label: "median" },
    { x: call.p99_ns, label: "p99" },
    { x: call.threshold_ns ?? NaN, label: "slow", isBad: true },
  ];
  const stops = columns.map((band, index) => {
    const longer = sum(columns.slice(index + 1).map(({ count }) => count));
    const share = (/** @type {number} */ count) => format.percent((100 * count) / total);
    return { ...band, tip: () => tipOf(bandTitle(band), [["calls", format.count(band.count)], ["share", share(band.count)], ["took longer", format.count(longer)]]) };
  });
  const y = logAxis(0.5, Math.max(...columns.map(({ count }) => 3 * count), 60), format.scaled);
  return card(
    { id: "durations", title: term("histogram", "Durations"), note: "calls, on a logarithmic scale so that rare ones show", isHalf: true },
    chart({ title: "Calls by duration", x: axis, y, marks: [{ style: "solid", colour: "--series-0", shapes }], stops, rules, heightPx: 160 }),
  );
}

/**
 * The seconds that a bucket's calls fell in. Those of a late tick also fell in its empty buckets.
 * @param {View} view
 * @param {import("page/data.js").Histogram} histogram
 * @param {number} bucket
 */
function stretchOf({ data, range }, { buckets }, bucket) {
  const late = data.lateTicks.find((tick) => tick.bucket === bucket);
  let [first, end] = [bucket, bucket + 1];
  while (late && first > Math.max(late.first, range.first) && !buckets[first - 1]?.length) first--;
  while (late && end < Math.min(late.last, range.end) && !buckets[end]?.length) end++;
  return [data.edges[first], data.edges[end]];
}

/**
 * @param {View} view
 * @param {Json} call
 * @param {Track & {histogram: Histogram}} track
 * @param {{cause?: string, outliers: Json[]}} marked
 */
export function heatMapCard(view, call, { histogram, series }, { cause, outliers }) {
  const { bands, axis } = bandsOf(histogram, binsOf(histogram, view.range), MOST_HEAT_ROWS);
  const bucket = (/** @type {number} */ at) => ({ first: view.range.first + at, end: view.range.first + at + 1 });
  const along = alongRange(view, (at, span, up) => {
    const bins = binsOf(histogram, bucket(at));
    const figures = Object.fromEntries(series.map((each) => [each.key, figureOf(each, bucket(at))]));
    const percentile = (/** @type {number} */ share) => format.time(Math.min(percentileOf(histogram, bins, share), figures.max_ns));
    const band = bands.find(({ from, to }) => up !== undefined && axis.place(from) <= up && up < axis.place(to));
    return tipOf(
      span,
      [["calls", format.count(sum(bins))], ["median", percentile(0.5)], ["p99", percentile(0.99)], ["longest", format.time(figures.max_ns)], ["slow", format.count(figures.slow_calls || 0)]],
      band && `${format.counted(band.countIn(bins), "call")} took ${bandTitle(band)}`,
    );
  });
  const cells = along.stops.flatMap((_, at) => {
    const bins = binsOf(histogram, bucket(at));
    const [from, to] = stretchOf(view, histogram, view.range.first + at);
    return bands.map((band) => ({ count: band.countIn(bins), box: [[from, band.from], [to, band.to]] })).filter(({ count }) => count);
  });
  const most = cells.reduce((largest, { count }) => Math.max(largest, count), 2);
  const shadeOf = (/** @type {number} */ count) => SHADES[Math.round(((SHADES.length - 1) * Math.log(count)) / Math.log(most))];
  /** @type {Mark[]} */
  const marks = SHADES.map((opacity) => ({ style: "solid", colour: "--series-0", opacity, shapes: cells.filter(({ count }) => shadeOf(count) === opacity).map(({ box }) => box) }));
  const longest = cause ? [...outliers].sort((a, b) => b.duration_ns - a.duration_ns).slice(0, MOST_DOTS) : [];
  /** @type {Mark} */
  const dots = { style: "dots", colour: "--warning-0", shapes: longest.map((each) => [[each.time_s, each.duration_ns]]) };
  const scale = el("span", "shades", "1", el("span", "", SHADES.map((opacity) => el("i", { style: { opacity } }))), format.counted(most, "call"));
  return card(
    { id: "heat-map", title: "Latency over time", tools: el("span", "chart-legend", cause && legendEntry(dots, cause), scale), isHalf: true },
    chart({ ...along, title: "Calls by time and duration", y: axis, marks: [...marks, dots], rules: [{ y: call.threshold_ns ?? NaN, label: "slow", isBad: true }], heightPx: 160 }),
  );
}

/**
 * @param {View} view
 * @param {Json} call
 */
export function gapsCard(view, call) {
  /** @type {Json[]} */
  const gaps = call.gaps.map((/** @type {Json} */ gap) => ({ ...gap, at: Math.max(gap.from_ns, 1), slow_pct: (100 * gap.slow_calls) / gap.count }));
  if (!gaps.length) return false;
  const x = { ...logAxis(gaps[0].at / 2, gaps[gaps.length - 1].at * 2, format.time), title: "time since the thread's last call" };
  const stops = gaps.map((gap) => ({
    from: gap.at / 1.2,
    to: gap.at * 1.2,
    tip: () => tipOf(`After a gap from ${format.time(gap.from_ns)}`, [["calls", format.count(gap.count)], ["mean", format.time(gap.mean_ns)], ["slow", format.percent(gap.slow_pct)]]),
  }));
  const points = gaps.map((gap) => [gap.at, gap.mean_ns]);
  /** @type {Mark[]} */
  const marks = [
    { style: "plain", colour: "--series-0", shapes: [points] },
    { style: "dots", colour: "--series-0", shapes: points.map((point) => [point]) },
  ];
  const means = gaps.map((gap) => Math.max(gap.mean_ns, 1));
  const y = logAxis(Math.min(...means) / 2, Math.max(...means) * 2, format.time);
  return card(
    { id: "gaps", title: ["Latency by preceding ", term("Slow calls: gap", "gap")], note: ["the mean call ", wholeRun(view)], isHalf: true },
    chart({ title: "Mean duration by preceding gap", x, y, marks, stops, rules: [{ x: call.cold_gap_ns ?? NaN, label: "cold from here", isBad: true }], heightPx: 160 }),
  );
}
