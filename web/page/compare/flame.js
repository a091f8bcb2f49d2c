// Both sides' call trees in one flame graph, coloured by what C found to have moved.
import { lazily } from "page/bottom_up/calls.js";
import { flameGraph } from "page/bottom_up/flame.js";
import { el } from "page/dom.js";
import * as format from "page/format.js";
import { card } from "page/widgets/card.js";
import { searchBox } from "page/widgets/controls.js";

/** @import { Call } from "page/bottom_up/calls.js" */
/** @import { Graph } from "page/bottom_up/flame.js" */
/** @import { Json } from "page/data.js" */

const NOTE = "Width is the larger of the two shares of CPU time; colour is the change in a function's own code.";

/**
 * @param {Json} flame
 * @returns {Graph}
 */
function graphOf({ bands, frames: [root, ...frames] }) {
  /** @type {number[][]} by the caller's place in C's list, where the root is 0 */
  const callees = [];
  frames.forEach((/** @type {Json} */ { parent }, /** @type {number} */ index) => (callees[parent] ??= []).push(index));
  const frameAt = (/** @type {number} */ index) => frames[index] ?? root;
  /** @type {(index: number) => Call} */
  const callAt = (index) => lazily({ index, samples: NaN, weight: frameAt(index).width, hasMore: index + 1 in callees }, () => (callees[index + 1] ?? []).map(callAt));
  /** @type {(index: number, key: string) => string} */
  const moved = (index, key) => `${format.percent(frameAt(index).before[key])} → ${format.percent(frameAt(index).after[key])}`;
  return {
    root: callAt(-1),
    functions: frames,
    colourOf: (index) => `--flame-${bands[frameAt(index).band].name}`,
    legend: bands.map((/** @type {Json} */ { name, label }) => [`--flame-${name}`, label]),
    figures: ({ index }) => [["with what it calls", moved(index, "total_pct")], ["in its own code", moved(index, "self_pct")]],
  };
}

/** @param {Json} diff */
export function flameCard({ flame }) {
  if (!flame) return false;
  const { picture, legend, tools } = flameGraph(graphOf(flame));
  return card(
    { id: "flame", title: "Flame graph", note: NOTE, tools: [...tools, searchBox("search", "Find a frame")] },
    el("div", { class: "scroller", "data-scroll": "flame" }, picture),
    legend,
  );
}
