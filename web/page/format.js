// Figures for people, to about three digits, as the text report writes them.

/** @typedef {number | null | undefined} Figure anything but a finite number was not measured */

export const UNKNOWN = "–";

/**
 * @param {Figure} value
 * @returns {value is number}
 */
export function isKnown(value) {
  return Number.isFinite(value);
}

/**
 * @param {Figure} value
 * @param {string[]} prefixes
 * @param {string} unit
 */
function withPrefix(value, prefixes, unit) {
  if (!isKnown(value)) return UNKNOWN;
  let step = 0;
  for (; Math.abs(value) >= 999.5 && step + 1 < prefixes.length; step++) value /= 1000;
  const size = Math.abs(value);
  const decimals = !step && Number.isInteger(value) ? 0 : size < 9.995 ? 2 : Number(size < 99.95);
  return `${value.toFixed(decimals)} ${prefixes[step]}${unit}`.trimEnd();
}

/** @param {Figure} ns */
export function time(ns) {
  return withPrefix(ns, ["n", "µ", "m", ""], "s");
}

/**
 * @param {Figure} value
 * @param {string} [unit]
 */
export function scaled(value, unit = "") {
  return withPrefix(value, ["", "k", "M", "G", "T"], unit);
}

/** @param {Figure} value */
export function bandwidth(value) {
  return scaled(value, "B/s");
}

const WHOLE = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });

/** @param {Figure} value */
export function count(value) {
  return isKnown(value) ? WHOLE.format(value) : UNKNOWN;
}

/**
 * @param {Figure} value
 * @param {number} [decimals]
 */
export function fixed(value, decimals = 2) {
  return isKnown(value) ? value.toFixed(decimals) : UNKNOWN;
}

/**
 * Never 0% or 100% by rounding.
 * @param {Figure} pct
 */
export function percent(pct) {
  if (!isKnown(pct)) return UNKNOWN;
  if (pct > 0 && pct < 0.05) return "<0.1%";
  if (pct < 100 - 1e-9 && pct >= 99.95) return ">99.9%";
  return pct === 0 || Math.abs(pct - 100) <= 1e-9 ? `${Math.round(pct)}%` : `${pct.toFixed(1)}%`;
}

/**
 * A moment of the run, or a length of it.
 * @param {number} value
 */
export function seconds(value) {
  return `${Number(value.toFixed(value < 0.01 ? 6 : 2))} s`;
}

/**
 * @param {number} from
 * @param {number} to
 */
export function span(from, to) {
  return `${seconds(from).slice(0, -2)} – ${seconds(to)}`;
}

/**
 * By a unit that C named, in a series or a finding's evidence.
 * @param {Figure} value
 * @param {string} [unit]
 */
export function inUnit(value, unit = "") {
  if (!isKnown(value)) return UNKNOWN;
  if (unit === "%") return percent(value);
  if (unit === "ns") return time(value);
  if (unit === "s") return time(value * 1e9);
  if (unit === "GHz") return `${fixed(value)} GHz`;
  if (["pps", "b/s", "B/s", "B", "/s", "Hz"].includes(unit)) return scaled(value, unit).replace(" /", "/");
  return `${Math.abs(value) < 1e5 && Math.abs(value) >= 100 ? count(value) : scaled(value)} ${unit}`.trimEnd();
}

/**
 * @param {number} amount
 * @param {string} noun
 */
export function counted(amount, noun) {
  return `${count(amount)} ${noun}${amount === 1 ? "" : "s"}`;
}

/**
 * The least of 1, 2 and 5 times a power of ten that is at least the value: a step or an axis's end.
 * @param {number} value above 0
 */
export function roundUp(value) {
  const decade = 10 ** Math.floor(Math.log10(value));
  return decade * ([1, 2, 5].find((step) => step * decade >= value) ?? 10);
}
