// Where a function's samples fell, in its own code and what was inlined into it, as --annotate has it.
import { functionName } from "page/bottom_up/calls.js";
import { el } from "page/dom.js";
import * as format from "page/format.js";
import * as column from "page/summary/columns.js";
import { shareBar } from "page/widgets/card.js";
import { choice, chosen } from "page/widgets/controls.js";
import { table } from "page/widgets/table.js";
import { term } from "page/widgets/term.js";

/** @import { Json } from "page/data.js" */
/** @import { Profile } from "page/samples.js" */
/** @import { View } from "page/view.js" */

/** Instructions shown on either side of one with samples. */
const CONTEXT = 3;
const MOST_INSTRUCTIONS = 400;

/** @typedef {{file: string, line: number, offset: number, samples: number, pct: number}} Spot */

/**
 * @param {Profile} profile
 * @param {number} index of a function
 */
function spotsOf({ samples: { nodes, sites, spots, files }, sites: sums }, index) {
  /** @type {Map<number, Spot>} */
  const found = new Map();
  let whole = 0;
  for (let site = 0; site < sites.node.length; site++) {
    let node = sites.node[site];
    for (let left = sites.inlined[site]; left && nodes.function[node] !== index; left--) node = nodes.parent[node];
    if (nodes.function[node] !== index || !sums.samples[site]) continue;
    const spot = sites.spot[site];
    const sum = found.get(spot) ?? { file: files[spots.file[spot]], line: spots.line[spot], offset: spots.offset[spot], samples: 0, pct: 0 };
    sum.samples += sums.samples[site];
    sum.pct += sums.weights[site];
    whole += sums.weights[site];
    found.set(spot, sum);
  }
  return [...found.values()].map((spot) => ({ ...spot, pct: (100 * spot.pct) / whole })).sort((a, b) => a.offset - b.offset);
}

/** @param {{file: string, line: number}} place */
function placeName({ file, line }) {
  return line ? el("span", { class: "quiet", title: file }, `${file.slice(file.lastIndexOf("/") + 1)}:${line}`) : "";
}

/**
 * @param {Json} code
 * @param {Spot[]} spots
 */
function linesTable(code, spots) {
  /** @type {Map<string, Json>} */
  const lines = new Map();
  for (const { file, line, samples, pct } of spots.filter((spot) => spot.line)) {
    const sum = lines.get(`${file}:${line}`) ?? { file, line, samples: 0, pct: 0, source: code.sources[file]?.[line] };
    lines.set(`${file}:${line}`, { ...sum, samples: sum.samples + samples, pct: sum.pct + pct });
  }
  return table({
    id: "lines",
    rows: [...lines.values()],
    sort: "pct",
    limit: 16,
    columns: [
      column.columnOf((pct) => shareBar(pct))("pct", "share"),
      { ...column.text("line", "line"), isWide: ![...lines.values()].some((row) => row.source), show: (_, row) => placeName(/** @type {Spot} */ (row)) },
      { ...column.text("source", "source"), isWide: true, show: (source) => el("span", { class: "code", title: source }, source) },
      column.count("samples", "samples"),
    ],
  });
}

/**
 * The recorded code around the spots, in order, with each spot added to its instruction.
 * @param {Json} code
 * @param {Json} about
 * @param {Spot[]} spots
 * @returns {Json[]}
 */
function instructionsOf(code, about, spots) {
  const left = new Set(spots);
  /** @type {Json[]} */
  const shown = [];
  for (const piece of code.pieces.filter((/** @type {Json} */ each) => each.path === about.path)) {
    let offset = piece.offset;
    const end = offset + piece.sizes.reduce((/** @type {number} */ sum, /** @type {number} */ size) => sum + size, 0);
    const inside = [...left].filter((spot) => spot.offset >= offset && spot.offset < end);
    if (!inside.length) continue;
    /** @type {Json[]} */
    const rows = piece.sizes.map((/** @type {number} */ size, /** @type {number} */ at) => {
      const address = BigInt(piece.address) + BigInt(offset - piece.offset);
      const row = { offset, end: offset + size, address, text: piece.texts[at], file: piece.files[at], line: piece.lines[at], samples: 0, pct: 0 };
      for (offset += size; inside[0]?.offset < offset; inside.shift()) {
        row.samples += inside[0].samples;
        row.pct += inside[0].pct;
        left.delete(inside[0]);
      }
      return row;
    });
    shown.push(...rows.filter((_, at) => rows.slice(Math.max(at - CONTEXT, 0), at + CONTEXT + 1).some((row) => row.samples)));
  }
  return [...shown, ...left].sort((a, b) => a.offset - b.offset);
}

/** @param {Json[]} instructions */
function listing(instructions) {
  const hottest = instructions.reduce((best, row, at) => (row.pct > instructions[best].pct ? at : best), 0);
  const first = Math.max(Math.min(hottest - MOST_INSTRUCTIONS / 2, instructions.length - MOST_INSTRUCTIONS), 0);
  const rows = instructions.slice(first, first + MOST_INSTRUCTIONS).map((row, at) => {
    const before = instructions[first + at - 1];
    const isApart = before && before.end !== row.offset;
    const heat = { "--heat": `${(100 * row.pct) / instructions[hottest].pct}%` };
    return el(
      "tr",
      { class: [isApart && "apart", first + at === hottest && "hottest"].filter(Boolean).join(" "), style: heat },
      el("td", { class: "number heat", "data-key": "pct", title: format.counted(row.samples, "sample") }, row.samples > 0 && format.percent(row.pct)),
      el("td", { class: "number quiet", "data-key": "address" }, row.address?.toString(16) ?? `+${row.offset.toString(16)}`),
      el("td", { class: "text wide", "data-key": "text", title: row.text }, row.text ?? el("span", "quiet", "code not recorded")),
      el("td", "number", (isApart || before?.line !== row.line || before?.file !== row.file) && placeName(/** @type {Spot} */ (row))),
    );
  });
  return [
    el("div", "table", el("table", { class: "listing code", "data-table": "instructions" }, el("tbody", "", rows))),
    rows.length < instructions.length && el("p", "quiet", "These are the instructions around the hottest. 'whystall report --annotate' prints all."),
  ];
}

/**
 * @param {View} view
 * @param {Profile} profile
 * @param {number} index of a function
 * @param {boolean} isPrecise whether samples name the instruction that caused them
 */
export function codePane(view, profile, index, isPrecise) {
  const about = profile.samples.functions[index];
  const { code } = view.data.root;
  const spots = spotsOf(profile, index);
  /** @type {Record<string, string>} */
  const modes = spots.some((spot) => spot.line) ? { lines: "Source lines", instructions: "Instructions" } : { instructions: "Instructions" };
  const mode = chosen("code", modes);
  const samples = spots.reduce((sum, spot) => sum + spot.samples, 0);
  const note = [format.counted(samples, "sample"), " in its ", term("self", "own code"), samples > profile.self.samples[index] && " and what was inlined"];
  const scroller = el("div", { class: "scroller", "data-scroll": `${mode} ${about.name}`, tabindex: 0 });

  if (!spots.length) scroller.append(el("p", "quiet nothing", "In this selection its time is all in the functions that it calls."));
  else if (mode === "lines") scroller.append(linesTable(code, spots));
  else scroller.append(...listing(instructionsOf(code, about, spots)).filter((part) => part !== false));
  queueMicrotask(() => {
    const hottest = scroller.querySelector(".hottest");
    if (hottest && !scroller.scrollTop) scroller.scrollTop = hottest.getBoundingClientRect().top - scroller.getBoundingClientRect().top - scroller.clientHeight / 2;
  });

  const caveat =
    mode === "instructions"
      ? [!isPrecise && ["Samples ", term("skid"), " past the slow instruction."], !modes.lines && " Lines need debug information."]
      : [
          code.changed_source && `${code.changed_source} has changed since the recording. `,
          code.withheld_source && `The text of ${code.withheld_source} is outside the served folder; 'report --html' shows it.`,
        ].filter(Boolean).join("");
  return el(
    "section",
    { class: "card", id: "code" },
    el("div", "pane-head", el("div", "", el("h2", "", functionName(about)), el("p", "quiet", note)), modes.lines && choice("code", "Code", modes)),
    scroller,
    spots.length > 0 && caveat && el("p", "quiet caveat", caveat),
  );
}
