// Draws series over the view's range. A bucket is a flat step, since nothing is known within one.
import { el, penFor, token } from "page/dom.js";
import * as format from "page/format.js";
import { figureOf, figuresOver } from "page/series.js";
import { VISIBLE_PCT } from "page/timeline/rows.js";
import { multiples } from "page/widgets/axes.js";

/** @import { Line } from "page/timeline/rows.js" */
/** @import { View } from "page/view.js" */

const DASHES = { filled: [], plain: [], dashed: [5, 2], dotted: [1.5, 2] };
const NS_PER_S = 1e9;
const TOP_PX = 3;
const LEAST_LABELLED_PX = 26;
const TICK_EVERY_PX = 110;

/**
 * Round moments of the range, in seconds.
 * @param {View} view
 * @param {number} widthPx
 */
export function ticksOf({ from, to }, widthPx) {
  const step = format.roundUp(((to - from) * TICK_EVERY_PX) / Math.max(widthPx, TICK_EVERY_PX) / 1.5);
  return multiples(from, to, step);
}

/**
 * Where a moment lies, from 0 to 1.
 * @param {View} view
 * @param {number} moment
 */
export function placeOf({ from, to }, moment) {
  return (moment - from) / (to - from);
}

/**
 * A reading that came late covers several buckets and is counted in the middle one. The others are
 * no gap. A rate's whole says how long it took; C lists the ticks that were late; of other readings,
 * one bucket is allowed for.
 * @param {import("page/data.js").Series} series
 * @param {number[]} figures of each bucket of the range
 * @param {View} view
 */
export function bridged(series, figures, { range, data }) {
  const drawn = [...figures];
  if (series.sum === "total") return drawn;
  figures.forEach((figure, at) => {
    if (Number.isNaN(figure)) return;
    const bucket = range.first + at;
    const spanS = series.scale === NS_PER_S ? (series.whole?.[bucket] ?? 0) / NS_PER_S : 0;
    const reach = Math.floor(spanS / (data.edges[bucket + 1] - data.edges[bucket]) / 2 + 0.25);
    const last = at + Math.max(reach, Number(format.isKnown(figures[at + 2])));
    for (let near = Math.max(at - reach, 0); near <= last && near < drawn.length; near++) if (Number.isNaN(drawn[near])) drawn[near] = figure;
  });
  for (const { first, last, bucket } of data.lateTicks) {
    const figure = figureOf(series, series.part[bucket] === null ? { first, end: last + 1 } : { first: bucket, end: bucket + 1 });
    for (let at = Math.max(first - range.first, 0); at <= last - range.first && at < drawn.length; at++) if (Number.isNaN(drawn[at])) drawn[at] = figure;
  }
  return drawn;
}

/**
 * @param {number[]} xs of the buckets' edges
 * @param {number[]} ys NaN leaves a gap
 * @param {number} floor
 */
function steps(xs, ys, floor) {
  const [line, area] = [new Path2D(), new Path2D()];
  ys.forEach((y, at) => {
    if (Number.isNaN(y)) return;
    const isJoined = at > 0 && !Number.isNaN(ys[at - 1]);
    if (!isJoined) {
      line.moveTo(xs[at], y);
      area.moveTo(xs[at], floor);
    }
    // Points are what a zoom costs, so a level stretch gets two.
    const corners = [...(isJoined && y === ys[at - 1] ? [] : [xs[at]]), ...(y === ys[at + 1] ? [] : [xs[at + 1]])];
    for (const x of corners) for (const path of [line, area]) path.lineTo(x, y);
    if (Number.isNaN(ys[at + 1] ?? NaN)) area.lineTo(xs[at + 1], floor);
  });
  return { line, area };
}

/**
 * The middle of the screen's nearest pixel, so that steps are sharp.
 * @param {number} px
 */
function toPixel(px) {
  return (Math.floor(px * devicePixelRatio) + 0.5) / devicePixelRatio;
}

/** @param {Line} line */
export function swatch({ colour, style }) {
  return el("i", { class: `swatch ${style}-line`, style: { color: `var(${colour})` } });
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {View} view
 * @param {Line[]} lines of one unit
 * @param {{width: number, height: number}} size
 */
export function plot(canvas, view, lines, { width, height }) {
  const pen = penFor(canvas, width, height);
  const { unit } = lines[0].series;
  const figures = lines.map(({ series }) => bridged(series, figuresOver(series, view.range), view));
  const most = Math.max(0, ...figures.flat().filter(format.isKnown));
  const top = unit === "%" ? Math.max(100, most) : most || 1;
  const xs = view.data.edges.slice(view.range.first, view.range.end + 1).map((edge) => toPixel(width * placeOf(view, edge)));

  pen.fillStyle = token("--line-soft");
  for (const tick of ticksOf(view, width)) pen.fillRect(Math.round(width * placeOf(view, tick)), 0, 1, height);
  lines.forEach(({ series, colour, style }, index) => {
    const floor = style === "dotted" ? (top * VISIBLE_PCT) / 100 : 0;
    const values = figures[index].map((value) => (series.is_bad && value <= floor ? NaN : value));
    const { line, area } = steps(xs, values.map((value) => toPixel(height - 1 - ((height - 1 - TOP_PX) * value) / top)), height);
    pen.fillStyle = pen.strokeStyle = token(colour);
    pen.globalAlpha = series.is_bad ? 0.55 : 0.2;
    if (style === "filled") pen.fill(area);
    pen.globalAlpha = 1;
    pen.lineWidth = style === "filled" ? 1 : 1.5;
    pen.setLineDash(DASHES[style]);
    pen.stroke(line);
  });
  if (unit === "%" || !most || height < LEAST_LABELLED_PX) return;
  const label = format.inUnit(top, unit);
  pen.font = `10px ${token("--font")}`;
  pen.fillStyle = token("--surface");
  pen.globalAlpha = 0.8;
  pen.fillRect(0, 0, pen.measureText(label).width + 7, 13);
  pen.globalAlpha = 1;
  pen.fillStyle = token("--quiet");
  pen.fillText(label, 3, 10);
}
