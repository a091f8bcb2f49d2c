// Counts by bin, as columns.
import { el } from "page/dom.js";
import * as format from "page/format.js";
import { hideTip, showTip, tipOf } from "page/widgets/tooltip.js";

const MOST_TICKS = 6;

/**
 * @typedef {object} Bin
 * @property {string} label in its tooltip
 * @property {number} count
 * @property {string} [tick] under it, on the axis; with none at all, some labels are used
 * @property {string} [colour] a token
 */

/**
 * @param {object} chart
 * @param {string} chart.title for those who cannot see it
 * @param {Bin[]} chart.bins
 * @param {string} [chart.counts] what is counted: "polls". Without it only shares are given.
 * @param {boolean} [chart.isLogarithmic] so that one in a million shows
 * @param {number} [chart.heightPx]
 */
export function histogram({ title, bins, counts, isLogarithmic, heightPx = 88 }) {
  const total = bins.reduce((sum, bin) => sum + bin.count, 0);
  const most = bins.reduce((sum, bin) => Math.max(sum, bin.count), 0);
  const size = isLogarithmic ? Math.log1p : Number;
  const hasTicks = bins.some((bin) => bin.tick);
  const tickStep = 2 ** Math.max(Math.ceil(Math.log2(bins.length / MOST_TICKS)), 0);

  const columns = bins.map((bin, index) => {
    const style = { height: `${(100 * size(bin.count)) / size(most)}%`, background: `var(${bin.colour ?? "--series-0"})` };
    const tick = hasTicks ? bin.tick : index % tickStep === 0 && bin.label;
    return el("div", { onpointermove: () => point(index) }, bin.count > 0 && el("i", { style }), tick && el("span", "", tick));
  });

  let pointed = -1;
  /** @param {number} index */
  function point(index) {
    columns[pointed]?.classList.remove("pointed");
    pointed = index;
    if (!bins[index]) return hideTip();
    const { right, top } = columns[index].getBoundingClientRect();
    /** @type {[string, string][]} */
    const figures = [["share", format.percent((100 * bins[index].count) / total)]];
    if (counts) figures.unshift([counts, format.count(bins[index].count)]);
    columns[index].classList.add("pointed");
    showTip(right, top, tipOf(bins[index].label, figures));
  }

  /** @param {KeyboardEvent} event */
  function onkeydown(event) {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!step) return;
    event.preventDefault();
    if (bins[pointed + step]) point(pointed + step);
  }

  const leave = () => point(-1);
  const attributes = { class: bins.length > 64 ? "histogram fine" : "histogram", role: "img", "aria-label": title, tabindex: 0 };
  return el("div", { ...attributes, style: { height: `${heightPx}px` }, onkeydown, onpointerleave: leave, onblur: leave }, columns);
}

/**
 * One that fits a table's row, between the ends of its axis.
 * @param {Parameters<typeof histogram>[0]} chart
 * @param {string} from
 * @param {string} to
 */
export function smallHistogram(chart, from, to) {
  return el("span", "small-histogram", from, histogram({ heightPx: 28, ...chart }), to);
}
