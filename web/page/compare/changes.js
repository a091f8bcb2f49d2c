// A comparison's figures and functions. Whether each moved, and which way is better, is C's word.
import { el } from "page/dom.js";
import * as format from "page/format.js";
import * as column from "page/summary/columns.js";
import { linearAxis } from "page/widgets/axes.js";
import { card } from "page/widgets/card.js";
import { chart, legendEntry } from "page/widgets/chart.js";
import { choice, chosen, matcher, searchBox } from "page/widgets/controls.js";
import { table } from "page/widgets/table.js";
import { isTerm, maybeTerm, term } from "page/widgets/term.js";
import { tipOf } from "page/widgets/tooltip.js";

/** @import { Json } from "page/data.js" */
/** @import { Mark } from "page/widgets/chart.js" */

export const SIDES = /** @type {const} */ ([
  { name: "before", colour: "--series-other", style: "dashed" },
  { name: "after", colour: "--series-0", style: "plain" },
]);

/** @type {Record<string, string>} */
export const TONES = { better: "good", same: "good", worse: "bad", mixed: "caution", changed: "caution", unknown: "caution", grew: "bad", shrank: "good" };

/**
 * Figures whose id is not their term, or is another's.
 * @type {Record<string, string>}
 */
const TERMS = {
  rate: "scaling curve",
  lost_pps: "loss",
  p50_ns: "percentile",
  p99_ns: "percentile",
  p999_ns: "percentile",
  cpus: "running",
  link_pct: "link utilisation",
  write_miss_pct: "DDIO write miss",
};

const SHOWN = { main: "Deciding or moved", all: "All" };

/**
 * A bar from the middle, over the band of noise.
 * @param {{change?: number, noise?: number, outcome: string}} row
 * @param {number} most at the edge
 */
function changeBar({ change = 0, noise = 0, outcome }, most) {
  const half = (/** @type {number} */ size) => 50 * Math.min(Math.abs(size) / most, 1);
  const band = el("i", { class: "noise", style: { left: `${50 - half(noise)}%`, width: `${2 * half(noise)}%` } });
  const bar = el("i", { class: outcome === "same" ? "" : TONES[outcome], style: { [change < 0 ? "right" : "left"]: "50%", width: `${half(change)}%` } });
  return el("span", "change-bar", band, bar);
}

/** @param {Json[]} rows with a change, its noise and an outcome */
function changeColumns(rows) {
  const largest = rows.reduce((most, { change = 0, noise = 0 }) => Math.max(most, Math.abs(change), noise), 1);
  const word = (/** @type {string} */ outcome) => outcome !== "same" && el("span", `badge ${TONES[outcome]}`, outcome);
  return [
    { ...column.text("bar", "against the noise", (row) => row.change), term: "noise", show: (/** @type {number} */ _, /** @type {any} */ row) => changeBar(row, Math.min(largest, 100)) },
    { ...column.text("outcome", "outcome"), term: "outcome", show: word },
  ];
}

/**
 * Both sides slice by slice, which is what the noise is worked out from.
 * @param {Json} figure
 * @param {Json} diff
 */
function slicesChart(figure, diff) {
  const show = (/** @type {number} */ value) => format.inUnit(value, figure.unit);
  const lines = SIDES.map((side) => ({
    ...side,
    points: /** @type {number[][]} */ ((figure[side.name]?.slices ?? []).map((/** @type {Json} */ slice) => [Math.max(slice.time_s - diff[side.name].from_s, 0), slice.value])),
  }));
  const all = lines.flatMap((line) => line.points.map(([at, value]) => ({ line, at, value }))).sort((a, b) => a.at - b.at);
  if (!all.length) return el("p", "quiet", "Each side has only the one figure, so the noise is not known.");
  const x = { ...linearAxis(all.map(({ at }) => at), format.seconds), title: "from the start of each side" };
  const stops = [...new Set(all.map(({ at }) => format.seconds(at)))].map((title) => {
    const here = all.filter(({ at }) => format.seconds(at) === title);
    return { from: here[0].at, to: here[0].at, tip: () => tipOf(`From ${title}`, here.map(({ line, value }) => [legendEntry(line, line.name), show(value)])) };
  });
  /** @type {Mark[]} */
  const marks = lines.flatMap(({ style, colour, points }) => [
    { style, colour, shapes: points.length ? [points] : [] },
    { style: "dots", colour, shapes: points.map((point) => [point]) },
  ]);
  return chart({ title: `${figure.label} over time`, legend: lines.map((line) => legendEntry(line, line.name)), x, y: linearAxis(all.map(({ value }) => value), show), marks, stops });
}

/** @param {Json} figure */
function nameOf({ id, label, subject }) {
  const name = id === "topdown_pct" ? subject : (TERMS[id] ?? id);
  return maybeTerm(isTerm(name) ? name : name.replace(/_(ns|pct|pps|per_s)$/, ""), label);
}

/** @param {Json} diff */
export function leadCard(diff) {
  const lead = diff.figures.find((/** @type {Json} */ figure) => figure.is_lead);
  return SIDES.some(({ name }) => lead?.[name]?.slices.length) && card({ id: "lead", title: nameOf(lead), note: "over time", isHalf: true }, slicesChart(lead, diff));
}

/** @param {Json} diff */
export function figuresCard(diff) {
  const showsAll = chosen("figures", SHOWN) === "all";
  /** @type {Json[]} */
  const rows = diff.figures
    .filter((/** @type {Json} */ figure) => figure.is_main || (showsAll && SIDES.some(({ name }) => figure[name]?.value)))
    .map((/** @type {Json} */ figure) => ({ ...figure, change: figure.change_pct ?? figure.change_points, noise: figure.noise_pct ?? figure.noise_points }));
  /** @type {(key: string, explained?: string) => column.Column} */
  const said = (key, explained) => ({ key, title: key, term: explained, value: (row) => row.words[key] && (row[key]?.value ?? row[key] ?? 0), show: (_, row) => row.words[key] });
  const list = table({
    id: "figures",
    rows,
    limit: 40,
    rowKey: (row) => `${row.id} ${row.label}`,
    details: (row) => slicesChart(row, diff),
    columns: [
      { ...column.text("label", "figure"), isWide: true, show: (_, row) => [nameOf(row), " ", el("small", "quiet", row.section)] },
      said("before"),
      said("after"),
      said("change", "change"),
      said("noise", "noise"),
      ...changeColumns(rows),
    ],
  });
  return (
    diff.figures.length > 0 &&
    card({ id: "figures", title: "Figures", note: "Open one to see it over time.", tools: choice("figures", "Figures shown", SHOWN) }, rows.length ? list : el("p", "quiet", "None moved."))
  );
}

/** @param {Json} diff */
export function functionsCard({ profile }) {
  if (!profile) return false;
  /** @type {Json[]} */
  const all = profile.functions.map((/** @type {Json} */ each) => ({ ...each, change: each.change_points, noise: each.noise_points }));
  const matches = matcher("search");
  const rows = all.filter(({ name }) => matches(name));
  const most = all.reduce((largest, { before, after }) => Math.max(largest, before.self_pct, after.self_pct), 0);
  const bars = (/** @type {Json} */ row) => el("span", "pair", SIDES.map(({ name, colour }) => el("i", { style: { width: `${(100 * row[name].self_pct) / most}%`, background: `var(${colour})` } })));
  const cost = (/** @type {Json} */ { before, after }) => `${format.time(before.cost_ns)} → ${format.time(after.cost_ns)}`;
  const legend = el("span", "chart-legend", SIDES.map(({ name, colour }) => legendEntry({ colour, style: "solid" }, name)));
  const list = table({
    id: "functions",
    rows,
    columns: [
      { ...column.text("name", "function"), isWide: true, show: (name, { module }) => [el("span", "code", name), " ", el("small", "quiet", module)] },
      { key: "bars", title: "", value: (row) => row.after.self_pct, show: (_, row) => bars(row) },
      ...SIDES.map(({ name }) => ({ ...column.percent(name, name, "self"), value: (/** @type {Json} */ row) => row[name].self_pct })),
      { key: "cost", title: `a ${profile.work}`, term: "compared cost", value: (row) => profile.work && row.after.cost_ns, show: (_, row) => cost(row) },
      column.columnOf((points) => `${points > 0 ? "+" : ""}${points.toFixed(1)}`)("change", "points", "change"),
      column.decimal("noise", "noise", "noise"),
      ...changeColumns(all),
    ],
  });
  return card(
    { id: "functions", title: "Functions", note: ["shares of the ", term("self", "CPU time"), "; one that only gave way to another is not marked"], tools: [legend, searchBox("search", "Find a function")] },
    rows.length ? list : el("p", "quiet", "No function has that in its name."),
  );
}
