// All the arithmetic that the page does on figures: sum buckets, divide, and read a percentile.

/** @import { Histogram, Range, Series } from "page/data.js" */

/**
 * @param {Series} series
 * @param {Range} range
 * @returns {number} NaN if nothing was measured in it
 */
export function figureOf(series, { first, end }) {
  let part = NaN;
  let whole = 0;
  let leastWhole = 0;
  for (let bucket = first; bucket < end; bucket++) {
    const more = series.part[bucket];
    if (more === null) continue;
    if (!Number.isNaN(part)) whole += series.pause?.[bucket] ?? 0;
    if (Number.isNaN(part)) part = more;
    else if (series.sum === "most") part = Math.max(part, more);
    else if (series.sum === "least") part = Math.min(part, more);
    else part += more;
    whole += series.whole?.[bucket] ?? 0;
    leastWhole += series.least_whole?.[bucket] ?? 0;
  }
  if (series.sum !== "ratio") return part;
  return whole > 0 ? (series.scale * part) / Math.max(whole, leastWhole) : NaN;
}

/**
 * The figure of each bucket.
 * @param {Series} series
 * @param {Range} range
 */
export function figuresOver(series, { first, end }) {
  return Array.from({ length: end - first }, (_, at) => figureOf(series, { first: first + at, end: first + at + 1 }));
}

/**
 * The counts by bin.
 * @param {Histogram} histogram
 * @param {Range} range
 */
export function binsOf(histogram, { first, end }) {
  const counts = histogram.middles.map(() => 0);
  for (const pairs of histogram.buckets.slice(first, end))
    for (let at = 0; at < pairs.length; at += 2) counts[pairs[at]] += pairs[at + 1];
  return counts;
}

/**
 * @param {Histogram} histogram
 * @param {number[]} counts from binsOf()
 * @param {number} share from 0 to 1
 */
export function percentileOf(histogram, counts, share) {
  const wanted = share * counts.reduce((sum, more) => sum + more, 0);
  let below = 0;
  return histogram.middles[counts.findIndex((more) => (below += more) > 0 && below >= wanted)] ?? NaN;
}
