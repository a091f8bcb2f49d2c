// The Bottom-up tab: which functions took the time, as a table beside their code or as a flame graph.
import { functionKey } from "page/bottom_up/calls.js";
import { codePane } from "page/bottom_up/code.js";
import { flameGraph, matchedPct } from "page/bottom_up/flame.js";
import { byCpi, byModule } from "page/bottom_up/flame_colours.js";
import { GROUPS, eventTable, functionTable } from "page/bottom_up/functions.js";
import { el } from "page/dom.js";
import * as format from "page/format.js";
import * as state from "page/state.js";
import { emptyNote, wholeRun } from "page/widgets/card.js";
import { choice, chosen, searchBox } from "page/widgets/controls.js";
import { term } from "page/widgets/term.js";

/** @import { Json } from "page/data.js" */
/** @import { Content } from "page/dom.js" */
/** @import { Profile } from "page/samples.js" */
/** @import { View } from "page/view.js" */

const MODES = { table: "Table", flame: "Flame graph" };
const ROOTS = { callers: "From the top", inverted: "Inverted" };
const COLOURS = { module: "Module", cpi: "CPI" };

/**
 * @param {string} label
 * @param {Content} control
 */
function labelled(label, control) {
  return el("span", "labelled", el("span", "quiet", label), control);
}

/**
 * @param {string} key
 * @param {Content[]} content
 */
function scroller(key, ...content) {
  return el("div", { class: "scroller", "data-scroll": key }, ...content);
}

/**
 * @param {View} view
 * @param {Profile} profile
 */
function tableMode(view, profile) {
  const { functions } = profile.samples;
  const { weights } = profile.self;
  const asked = functions.findIndex((about) => functionKey(about) === state.get("function"));
  const index = asked < 0 ? weights.reduce((best, weight, at) => (weight > weights[best] ? at : best), 0) : asked;
  const list = el("section", "card", scroller("functions", functionTable(view, profile, functions[index])));
  return { tools: labelled("Group by", choice("group", "Group by", GROUPS)), panes: [list, codePane(view, profile, index)] };
}

/**
 * @param {View} view
 * @param {Profile} profile
 */
function flameMode(view, profile) {
  const { functions } = profile.samples;
  const hasIpc = functions.some((about) => about.ipc || about.stalled_cycles_pct !== undefined);
  const isByCpi = hasIpc && chosen("colour", COLOURS) === "cpi";
  const colouring = isByCpi ? byCpi(view.data.root.code, functions) : byModule(view.data.root.code, functions);
  const legend = colouring.legend.map(([colour, label]) => el("span", "", el("i", { class: "swatch", style: { color: `var(${colour})` } }), label));
  const matched = state.get("search") ? matchedPct(profile) : undefined;
  const tools = [
    choice("root", "Direction", ROOTS),
    hasIpc && labelled("Colour by", choice("colour", "Colour by", COLOURS)),
    state.get("frame") && el("button", { class: "link", onclick: () => state.set({ frame: undefined }) }, "Reset zoom"),
    matched !== undefined && el("strong", { id: "matched", role: "status" }, matched ? `${format.percent(matched)} match` : "No match"),
  ];
  const graph = flameGraph(profile, colouring, chosen("root", ROOTS) === "inverted");
  return { tools, panes: [el("section", "card", scroller("flame", graph), el("p", "flame-legend", legend, isByCpi && wholeRun(view)))] };
}

/** @param {View} view */
function noSamples({ report }) {
  const missing = report.unavailable.filter((/** @type {Json} */ { what }) => /sampl|profil|stack/.test(what));
  const why = report.run.target === "import" ? "Other tools' counters hold no stacks." : "The program never ran while it was watched, or sampling was off, as it is with --call unless -F is given.";
  return emptyNote("No samples", `${why} To see which functions take the time, record it while it works:`, { command: "whystall record -d 5 -p PID", missing });
}

/** @param {View} view */
function draw(view) {
  const { profile } = view;
  if (!view.run.samples) return noSamples(view);

  /** @type {Json[]} */
  const events = view.report.event_profiles ?? [];
  const options = Object.fromEntries([["time", "Time"], ...events.map(({ event }) => [event, event])]);
  const event = events.find((each) => each.event === chosen("event", options));
  const samples = event?.samples ?? profile?.count ?? 0;
  /** @type {{tools?: Content, panes: Content}} */
  let mode = { panes: emptyNote("No samples in this selection", "Nothing ran on a CPU here. Choose a longer range, or other threads.") };
  if (event) mode = { tools: wholeRun(view), panes: el("section", "card", scroller("event", eventTable(event))) };
  else if (profile?.count) mode = (chosen("show", MODES) === "flame" ? flameMode : tableMode)(view, profile);

  const toolbar = el(
    "div",
    "toolbar",
    !event && choice("show", "Show as", MODES),
    searchBox("search", "Search functions"),
    mode.tools,
    el("span", "tools", events.length > 0 && choice("event", "Event", options), el("span", "quiet", term("sample", format.counted(samples, "sample")))),
  );
  return [toolbar, el("div", "panes", mode.panes)];
}

/** @type {import("page/tabs.js").Tab} */
export const bottomUp = { id: "bottom-up", title: "Bottom-up", draw, hasData: (run) => Boolean(run.samples) };
