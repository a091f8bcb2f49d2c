// Charts over the view's range, on which dragging zooms as it does on the timeline.
import * as format from "page/format.js";
import { figuresOver } from "page/series.js";
import * as state from "page/state.js";
import { bridged } from "page/timeline/plot.js";
import { linearAxis, timeAxis } from "page/widgets/axes.js";
import { wholeRun } from "page/widgets/card.js";
import { chart, legendEntry } from "page/widgets/chart.js";
import { term } from "page/widgets/term.js";
import { tipOf } from "page/widgets/tooltip.js";

/** @import { Content } from "page/dom.js" */
/** @import { View } from "page/view.js" */
/** @import { Mark, Rule } from "page/widgets/chart.js" */

const STYLES = /** @type {const} */ (["filled", "plain", "dashed", "dotted"]);

/**
 * The part of a Chart that makes its x axis the range.
 * @param {View} view
 * @param {(bucket: number, title: string, up?: number) => Content} tip buckets count from the range's first
 */
export function alongRange(view, tip) {
  const { first, end } = view.range;
  const edges = view.data.edges.slice(first, end + 1);
  return {
    edges,
    x: timeAxis(view),
    stops: edges.slice(1).map((to, at) => ({ from: edges[at], to, tip: (/** @type {number | undefined} */ up) => tip(at, format.span(edges[at], to), up) })),
    onSelect: (/** @type {number} */ from, /** @type {number} */ to) => state.set(view.zoomToBuckets({ first: first + from, end: first + to })),
  };
}

/**
 * Marks a card whose figures came without times, as some tools' do.
 * @param {View} view
 * @param {string} track
 */
export function unlessTimed(view, track) {
  return !view.data.tracks.get(track)?.series.length && wholeRun(view);
}

/**
 * A bucket is a flat step, and one that was not measured is a gap.
 * @param {number[]} edges
 * @param {number[]} figures
 */
function runsOf(edges, figures) {
  /** @type {number[][][]} */
  const runs = [];
  figures.forEach((figure, at) => {
    if (!format.isKnown(figure)) return;
    if (!format.isKnown(figures[at - 1])) runs.push([]);
    runs[runs.length - 1].push([edges[at], figure], [edges[at + 1], figure]);
  });
  return runs;
}

/**
 * Series of one unit. False if none has buckets.
 * @param {View} view
 * @param {object} about
 * @param {string} about.title
 * @param {Content} [about.caption] if it is not the title
 * @param {{track: string, key: string, label?: string}[]} about.lines
 * @param {Rule[]} [about.rules]
 * @param {boolean} [about.joinsGaps] for counters that take turns
 */
export function overTime(view, { title, caption = title, lines: wanted, rules = [], joinsGaps }) {
  const lines = wanted
    .flatMap(({ track, key, label }) => {
      const series = view.data.tracks.get(track)?.series.find((each) => each.key === key);
      return series ? { series, label: label ?? series.label, figures: figuresOver(series, view.range) } : [];
    })
    .map((line, index) => ({ ...line, style: STYLES[index % STYLES.length], colour: `--series-${index % 5}` }));
  if (!lines.length || view.run.all.end < 2 || !(view.to > view.from)) return false;

  const show = (/** @type {number} */ value) => format.inUnit(value, lines[0].series.unit);
  const along = alongRange(view, (at, span) => tipOf(span, lines.map((line) => [legendEntry(line, line.label), show(line.figures[at])])));
  /** @type {Mark[]} */
  const marks = lines.flatMap(({ series, figures, style, colour }) => {
    const runs = runsOf(along.edges, bridged(series, figures, view));
    const shapes = joinsGaps && runs.length ? [runs.flat()] : runs;
    const under = shapes.map((run) => [[run[0][0], 0], ...run, [run[run.length - 1][0], 0]]);
    return [{ style: "area", colour, shapes: style === "filled" ? under : [] }, { style, colour, shapes }];
  });
  const y = linearAxis([...lines.flatMap((line) => line.figures), ...rules.map((rule) => rule.y ?? 0)], show);
  const legend = lines.filter((line) => line.figures.some(format.isKnown)).map((line) => legendEntry(line, line.series.term ? term(line.series.term, line.label) : line.label));
  return chart({ ...along, title, caption, legend, y, marks, rules });
}
