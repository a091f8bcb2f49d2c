// The Bottom-up tab: which functions took the time, as a table beside their code or as a flame graph.
import { functionKey } from "page/bottom_up/calls.js";
import { codePane } from "page/bottom_up/code.js";
import { flameGraph } from "page/bottom_up/flame.js";
import { GROUPS, functionTable } from "page/bottom_up/functions.js";
import { byCpi, byModule, graphOf } from "page/bottom_up/profile_graph.js";
import { el } from "page/dom.js";
import * as format from "page/format.js";
import * as state from "page/state.js";
import { emptyNote, unfilteredSamples, wholeRun } from "page/widgets/card.js";
import { choice, chosen, menu, searchBox } from "page/widgets/controls.js";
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
 * @param {boolean} isPrecise
 */
function tableMode(view, profile, isPrecise) {
  const { functions } = profile.samples;
  const { weights } = profile.self;
  const asked = functions.findIndex((about) => functionKey(about) === state.get("function"));
  const index = asked < 0 ? weights.reduce((best, weight, at) => (weight > weights[best] ? at : best), 0) : asked;
  const list = el("section", "card", scroller("functions", functionTable(view, profile, functions[index])));
  return { tools: labelled("Group by", choice("group", "Group by", GROUPS)), panes: [list, codePane(view, profile, index, isPrecise)] };
}

/**
 * @param {View} view
 * @param {Profile} profile
 */
function flameMode(view, profile) {
  const hasIpc = Boolean(profile.samples.ipc) || profile.samples.functions.some((about) => about.stalled_cycles_pct !== undefined);
  const isByCpi = hasIpc && chosen("colour", COLOURS) === "cpi";
  const colouring = (isByCpi ? byCpi : byModule)(view.data.root.code, profile);
  const { picture, legend, tools } = flameGraph(graphOf(profile, colouring, chosen("root", ROOTS) === "inverted"));
  if (isByCpi && !profile.samples.ipc) legend.append(wholeRun(view) || "");
  return {
    tools: [choice("root", "Direction", ROOTS), hasIpc && labelled("Colour by", choice("colour", "Colour by", COLOURS)), ...tools],
    panes: [el("section", "card", scroller("flame", picture), legend)],
  };
}

/** @param {View} view */
function noSamples({ report }) {
  const missing = report.unavailable.filter((/** @type {Json} */ { what }) => /sampl|profil|stack/.test(what));
  const why = report.run.target === "import" ? "Other tools' counters hold no stacks." : "The program never ran while it was watched, or sampling was off, as it is with --call unless -F is given.";
  return emptyNote("No samples", `${why} To see which functions take the time, record it while it works:`, { command: "whystall record -d 5 -p PID", missing });
}

/** @param {View} view */
function draw(view) {
  if (!hasData(view.run)) return noSamples(view);

  const events = Object.fromEntries([...(view.run.samples ? [["time", "Time"]] : []), ...[...view.run.eventSamples.keys()].map((name) => [name, name])]);
  const event = chosen("event", events);
  const profile = view.profileOf(event === "time" ? view.data.samples : view.data.eventSamples.get(event));
  const about = view.report.event_profiles?.find((/** @type {Json} */ each) => each.event === event);
  /** @type {{tools?: Content, panes: Content}} */
  let mode = { panes: emptyNote("No samples in this selection", "Choose a longer range, or other threads.") };
  if (profile?.count) mode = chosen("show", MODES) === "flame" ? flameMode(view, profile) : tableMode(view, profile, Boolean(about?.precise));

  const toolbar = el(
    "div",
    "toolbar",
    choice("show", "Show as", MODES),
    searchBox("search", "Search functions"),
    mode.tools,
    unfilteredSamples(view),
    el("span", "tools", view.run.eventSamples.size > 0 && menu("event", "Event", events), el("span", "quiet", term("sample", format.counted(profile?.count ?? 0, "sample")))),
  );
  return [toolbar, el("div", "panes", mode.panes)];
}

/** @param {import("page/data.js").Data} run */
function hasData(run) {
  return Boolean(run.samples) || run.eventSamples.size > 0;
}

/** @type {import("page/tabs.js").Tab} */
export const bottomUp = { id: "bottom-up", title: "Bottom-up", draw, hasData };
