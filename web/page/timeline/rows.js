// Which rows the timeline has: one for each set of a track's series that share an axis.
import { figuresOver } from "page/series.js";

/** @import { Data, Series, Track } from "page/data.js" */

/** Of a row's height: about a pixel. */
export const VISIBLE_PCT = 3;

/**
 * @typedef {object} Row
 * @property {Track} track
 * @property {string} name "packets"; empty for a track's only row
 * @property {Line[]} lines
 * @property {boolean} isQuiet a thread whose line would never leave the floor
 */

/** @typedef {{series: Series, colour: string, style: "filled" | "plain" | "dashed" | "dotted"}} Line */

/**
 * Lines differ in more than their colour, which is a token.
 * @param {Series} series
 * @param {number} index in its row
 * @param {Series[]} row
 * @returns {Line}
 */
export function lineOf(series, index, row) {
  if (series.is_bad && !row[0].is_bad) return { series, colour: "--warning-0", style: "dotted" };
  const style = /** @type {const} */ (["filled", "plain", "dashed"])[index % 3];
  return { series, colour: `--${series.is_bad ? "warning" : "series"}-${index % 3}`, style };
}

/** @param {Series} series */
function isEverSeen(series) {
  return series.part.some((part) => (series.is_bad ? part : part !== null));
}

/**
 * @param {Track} track
 * @returns {Row[]}
 */
function rowsOf(track) {
  const names = new Set(track.series.flatMap(({ row }) => row ?? []));
  return [...names].map((name) => {
    const all = track.series.filter(({ row }) => row === name);
    const seen = all.filter(isEverSeen).sort((a, b) => Number(a.is_bad) - Number(b.is_bad));
    // A row of drops says that there were none, and needs only one line for that.
    const lines = (seen.length ? seen : all.slice(0, 1)).map(lineOf);
    const [{ series }] = lines;
    const isQuiet = Boolean(track.tid ?? track.isOthersThread) && series.unit === "%" && !figuresOver(series, { first: 0, end: series.part.length }).some((pct) => pct >= VISIBLE_PCT);
    return { track, name, lines, isQuiet };
  });
}

/** @type {WeakMap<Data, Map<string, Row[]>>} */
const known = new WeakMap();

/**
 * @param {Data} data
 * @returns {Map<string, Row[]>} by group
 */
export function groupedRows(data) {
  const groups = known.get(data) ?? new Map();
  if (known.has(data)) return groups;
  known.set(data, groups);
  for (const track of data.tracks.values()) {
    const rows = rowsOf(track);
    if (rows.length && !groups.has(track.group)) groups.set(track.group, []);
    groups.get(track.group)?.push(...rows);
  }
  return groups;
}

/** @param {Row} row */
export function titleOf({ track, name }) {
  return [track.label, track.tid, name].filter(Boolean).join(" ");
}
