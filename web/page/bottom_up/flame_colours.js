// The flame graph's colours. C chose the modules that get one and the bands of IPC, as for the SVG.

/** @import { Json } from "page/data.js" */

/**
 * @typedef {object} Colouring
 * @property {(about: Json | undefined) => string} of a function's token
 * @property {[string, string][]} legend tokens and what they mean
 */

const OTHER = "--flame-other";

/**
 * @param {Json} code
 * @param {Json[]} functions
 * @returns {Colouring}
 */
export function byModule({ coloured_modules: modules }, functions) {
  /** @param {Json | undefined} about */
  const of = (about) => {
    const index = modules.indexOf(about?.module);
    return about?.kernel ? "--flame-kernel" : index < 0 ? OTHER : `--flame-module-${index}`;
  };
  /** @type {[string, string][]} */
  const all = [...modules.map((/** @type {string} */ module) => [of({ module }), module]), ["--flame-kernel", "kernel"], [OTHER, "other"]];
  const used = new Set(functions.map(of));
  return { of, legend: all.filter(([colour]) => used.has(colour)) };
}

/**
 * By the IPC of each function's own code, or without any, by the share of its cycles that did not stall.
 * @param {Json} code
 * @param {Json[]} functions
 * @returns {Colouring}
 */
export function byCpi({ ipc_bands: bands }, functions) {
  const hasIpc = functions.some((about) => about.ipc !== undefined);
  /** @param {Json | undefined} about */
  const of = (about) => {
    const pace = hasIpc ? about?.ipc : 100 - about?.stalled_cycles_pct;
    const index = bands.findIndex((/** @type {Json} */ band) => pace < (band.below ?? Infinity));
    return index < 0 ? OTHER : `--flame-ipc-${index}`;
  };
  const legend = bands.map((/** @type {Json} */ band, /** @type {number} */ index) => [`--flame-ipc-${index}`, band.label]);
  return { of, legend: [...legend, [OTHER, "too few samples of its own"]] };
}
