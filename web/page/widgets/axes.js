// The axes of a chart.
import * as format from "page/format.js";

/**
 * @typedef {object} Axis
 * @property {(value: number) => number} place from 0 to 1
 * @property {number[]} ticks
 * @property {(value: number) => string} show
 * @property {string} [title]
 */

const MOST_TICKS = 5;

/**
 * A tick is round, so its zeros say nothing.
 * @param {Axis["show"]} show
 * @returns {Axis["show"]}
 */
function terse(show) {
  return (value) => (value ? show(value).replace(/\.0+(?!\d)|(\.\d*[1-9])0+(?!\d)/, "$1") : "0");
}

/**
 * @param {number} from
 * @param {number} to
 * @param {number} step
 */
export function multiples(from, to, step) {
  const first = Math.ceil(from / step - 1e-6);
  return Array.from({ length: Math.floor(to / step + 1e-6) - first + 1 }, (_, index) => (first + index) * step);
}

/**
 * From zero to a round figure.
 * @param {number[]} values that it must hold
 * @param {Axis["show"]} show
 * @returns {Axis}
 */
export function linearAxis(values, show) {
  const most = values.reduce((a, b) => (b > a ? b : a), 0) || 1;
  const step = format.roundUp(most / MOST_TICKS);
  const top = step * Math.ceil(most / step - 1e-6);
  return { place: (value) => value / top, ticks: multiples(0, top, step), show: terse(show) };
}

/**
 * Anything below its start is drawn there.
 * @param {number} from above 0
 * @param {number} to above that
 * @param {Axis["show"]} show
 * @returns {Axis}
 */
export function logAxis(from, to, show) {
  const decades = Math.log10(to / from);
  const steps = decades > 2 ? [1] : decades > 0.8 ? [1, 2, 5] : [1, 1.5, 2, 3, 4, 5, 7];
  const powers = multiples(Math.floor(Math.log10(from)), Math.log10(to), decades > 8 ? 2 : 1);
  const ticks = powers.flatMap((power) => steps.map((step) => step * 10 ** power)).filter((tick) => tick >= from && tick <= to);
  return { place: (value) => Math.log10(Math.max(value, from) / from) / decades, ticks, show: terse(show) };
}

/**
 * @param {{from: number, to: number}} range in seconds
 * @returns {Axis}
 */
export function timeAxis({ from, to }) {
  const ticks = multiples(from, to, format.roundUp((to - from) / (MOST_TICKS + 2)));
  return { place: (moment) => (moment - from) / (to - from), ticks, show: format.seconds };
}
