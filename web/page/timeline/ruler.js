// What stays at the top of the timeline: the time, where the range lies in the run, and the phases.
import { clamp, el } from "page/dom.js";
import * as format from "page/format.js";
import * as state from "page/state.js";
import { placeOf, ticksOf } from "page/timeline/plot.js";
import { term } from "page/widgets/term.js";
import { tipOf, withTip } from "page/widgets/tooltip.js";

/** @import { Json } from "page/data.js" */
/** @import { View } from "page/view.js" */

/**
 * @param {number} from
 * @param {number} to both from 0 to 1
 */
export function stretch(from, to) {
  return { left: `${100 * clamp(from, 0, 1)}%`, right: `${100 * (1 - clamp(to, 0, 1))}%` };
}

/**
 * @param {View} view
 * @param {number} widthPx
 */
export function ticks(view, widthPx) {
  const roomy = ticksOf(view, widthPx).filter((tick) => (1 - placeOf(view, tick)) * widthPx > 36);
  return roomy.map((tick) => el("span", { style: { left: `${100 * placeOf(view, tick)}%` } }, format.seconds(tick)));
}

/** @param {View} view */
export function overview({ run, from, to }) {
  const place = (/** @type {number} */ moment) => (moment - run.edges[0]) / (run.edges[run.all.end] - run.edges[0]);
  return el("span", { class: "overview", "aria-hidden": true }, el("i", { style: stretch(place(from), place(to)) }));
}

/**
 * @param {View} view
 * @param {Json} phase
 */
function phaseButton(view, { from_s: from, to_s: to, label, verdict }) {
  const attributes = {
    class: `phase limit-${verdict.limit}`,
    style: stretch(placeOf(view, from), placeOf(view, to)),
    "aria-label": label,
    "data-focus": `phase ${from}`,
    onclick: () => state.set(view.zoomTo(from, to)),
  };
  const button = el("button", attributes, el("span", "", label, el("span", "quiet", ` · limit: ${verdict.limit}`)));
  return withTip(button, () => tipOf(`${label}, ${format.span(from, to)}`, [], verdict.summary));
}

/** @param {View} view */
export function phases(view) {
  /** @type {Json[] | undefined} */
  const all = view.run.report.phases;
  const buttons = all?.filter((phase) => phase.to_s > view.from && phase.from_s < view.to).map((phase) => phaseButton(view, phase));
  return buttons && el("div", "lane phases", el("div", "name", term("phase", "Phases")), el("div", "plot", buttons), el("div"));
}
