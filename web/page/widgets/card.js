// What views are laid out with.
import { el } from "page/dom.js";
import * as format from "page/format.js";
import * as state from "page/state.js";
import { term } from "page/widgets/term.js";
import { withTip } from "page/widgets/tooltip.js";

/** @import { Content } from "page/dom.js" */
/** @import { View } from "page/view.js" */

/**
 * A titled section. state.link({tab, at: id}) leads to it.
 * @param {{id: string, title: Content, note?: Content, tools?: Content, isHalf?: boolean}} about
 *   in a cards(), two halves share a line where there is room
 * @param {Content[]} content
 */
export function card({ id, title, note, tools, isHalf }, ...content) {
  const head = el("div", "card-head", el("h2", "", title), note ? el("span", "quiet", note) : null, tools ? el("div", "tools", tools) : null);
  return el("section", { id, class: isHalf ? "card half" : "card", tabindex: -1 }, head, ...content);
}

/** @param {Content[]} content */
export function cards(...content) {
  return el("div", "cards", ...content);
}

/**
 * Marks functions that the selection does not filter, since their samples were summed.
 * @param {View} view
 */
export function unfilteredSamples(view) {
  const why = () => el("p", "", "These samples are summed over all the time and threads. 'whystall serve' filters them, as does a page written without --summed.");
  const isUnfiltered = view.data === view.run && view.run.samples?.isSummed && (view.isZoomed || view.tids);
  return Boolean(isUnfiltered) && withTip(el("span", { class: "badge whole-run", tabindex: 0 }, "whole run, all threads"), why);
}

/**
 * Marks what the range does not filter: a verdict, a fit, or anything else without buckets.
 * @param {View} view
 */
export function wholeRun(view) {
  const why = () => [
    el("p", "", "The selected range does not change this. For that range alone:"),
    el("p", "code", `whystall report --from ${view.from} --to ${Number(view.to.toFixed(3))}`),
  ];
  return view.isNarrowed && withTip(el("span", { class: "badge whole-run", tabindex: 0 }, "whole run"), why);
}

/**
 * Marks what the choice of threads does not filter.
 * @param {View} view
 */
export function allThreads(view) {
  const why = () => [el("p", "", "The page does not have this by thread. For the chosen ones alone:"), el("p", "code", `whystall report --thread ${[...(view.tids ?? [])].join(" --thread ")}`)];
  return view.hasFewerThreads && withTip(el("span", { class: "badge whole-run", tabindex: 0 }, "all threads"), why);
}

/**
 * Headline figures. Those that were not measured are left out.
 * @param {{label: string, term?: string, value: string, note?: Content}[]} figures
 */
export function stats(figures) {
  const tiles = figures
    .filter(({ value }) => value !== format.UNKNOWN)
    .map((figure) =>
      el(
        "div",
        "",
        el("dt", "", figure.term ? term(figure.term, figure.label) : figure.label),
        el("dd", "", figure.value, figure.note ? el("small", "", figure.note) : null),
      ),
    );
  return tiles.length > 0 && el("dl", "stats", tiles);
}

/**
 * A share, as a bar beside its figure.
 * @param {format.Figure} pct
 * @param {string} [colour] a token
 */
export function shareBar(pct, colour = "--series-0") {
  const style = { width: `${Math.min(pct || 0, 100)}%`, background: `var(${colour})` };
  return el("span", "share", el("span", "", format.percent(pct)), el("span", "meter", el("i", { style })));
}

/**
 * In place of a view that has no data: why, and how to get some.
 * @param {string} title
 * @param {Content} text
 * @param {{command?: string, missing?: {what: string, why: string, remedy: string}[]}} [help]
 *   missing takes items of the report's `unavailable`
 */
export function emptyNote(title, text, { command, missing = [] } = {}) {
  return el(
    "div",
    "empty",
    el("h2", "", title),
    el("p", "", text),
    command && el("pre", "code", command),
    missing.map(({ what, why, remedy }) => el("p", "missing", el("strong", "", what), `: ${why}. `, el("span", "quiet", remedy))),
  );
}

/**
 * For a card's tools: the way to the tab that has more.
 * @param {string} tab
 * @param {string} text
 */
export function tabLink(tab, text) {
  return el("a", { href: state.link({ tab, at: undefined }) }, `${text} →`);
}
