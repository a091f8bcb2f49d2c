// Columns that several of the Summary's tables have, and ways of showing a figure in one.
import { el } from "page/dom.js";
import * as format from "page/format.js";
import { wholeRun } from "page/widgets/card.js";
import { withTip } from "page/widgets/tooltip.js";

/** @import { Json } from "page/data.js" */
/** @import { View } from "page/view.js" */
/** @typedef {import("page/widgets/table.js").Column<Json>} Column */

/**
 * @param {(value: any, row: Json) => import("page/dom.js").Content} show
 * @returns {(key: string, title: string, term?: string) => Column}
 */
export function columnOf(show) {
  return (key, title, term) => ({ key, title, term, show });
}

export const pps = columnOf((value) => format.scaled(value, "pps"));
export const bytesPerSecond = columnOf(format.bandwidth);
export const perSecond = columnOf((value) => format.inUnit(value, "/s"));
export const percent = columnOf(format.percent);
export const time = columnOf(format.time);
export const count = columnOf(format.count);
export const decimal = columnOf((value) => format.fixed(value, 1));

/**
 * @param {string} key
 * @param {string} title
 * @param {(row: Json) => string | undefined} [value]
 * @returns {Column}
 */
export function text(key, title, value) {
  return { key, title, value, isText: true };
}

/**
 * Any figure above zero is a loss, and stands out.
 * @param {Column} column
 * @returns {Column}
 */
export function loss(column) {
  return { ...column, show: (value, row) => el("span", value > 0 ? "loss" : "quiet", column.show?.(value, row)) };
}

/**
 * Says so in its title if the range does not filter it.
 * @param {View} view
 * @param {Column} column
 * @returns {Column}
 */
export function unfiltered(view, column) {
  return { ...column, extra: wholeRun(view) };
}

/**
 * @param {View} view
 * @returns {Column}
 */
export function thread(view) {
  const show = (/** @type {string} */ name, /** @type {Json} */ { tid }) => [name, " ", el("small", "quiet", tid)];
  return { ...text("thread", "thread", ({ tid }) => view.threadName(tid)), show };
}

/** @param {Json} load its low, best and high */
export function loadRange({ low, high }) {
  return high > low ? `${Math.floor(low)}–${Math.ceil(high)}%` : "";
}

/**
 * A fit's best guess and its range, or the reason why there is none.
 * @param {View} view
 * @returns {Column[]}
 */
export function headroom(view) {
  /**
   * @param {number} best
   * @param {Json} row
   */
  const showLoad = (best, { load_pct: load, load_declined: why }) => {
    if (!load) return withTip(el("span", { class: "term quiet", tabindex: 0 }, "not given"), () => `No load is given: ${why}.`);
    const band = el("i", { class: "band-of-doubt", style: { left: `${load.low}%`, right: `${Math.max(100 - load.high, 0)}%` } });
    const meter = el("span", "meter", el("i", { style: { width: `${Math.min(best, 100)}%`, background: "var(--series-2)" } }), band);
    return el("span", "share", el("small", "quiet", loadRange(load)), format.percent(best), meter);
  };
  return [
    unfiltered(view, { ...columnOf(showLoad)("load", "load", "load"), value: (row) => row.load_pct?.best ?? (row.load_declined && -1) }),
    unfiltered(view, { ...pps("capacity", "capacity", "capacity"), value: (row) => row.capacity_pps?.best }),
  ];
}

/**
 * The items of one of the report's lists, with the range's figures and less the threads left out.
 * @param {View} view
 * @param {string} list as its tracks' ids begin
 * @param {Json[] | undefined} items
 * @param {string[]} keys that tell its items apart; with none, their places do
 */
export function rowsOf(view, list, items = [], ...keys) {
  return items
    .map((item, index) => view.inRange([list, ...(keys.length ? keys.flatMap((key) => item[key] ?? []) : [index])].join("/"), item))
    .filter(({ tid }) => !tid || view.hasThread(tid));
}
