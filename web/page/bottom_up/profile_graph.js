// A profile's flame graph. C chose the modules that get a colour and the bands of IPC, as for the SVG.
import { callTree, invertedTree } from "page/bottom_up/calls.js";
import * as format from "page/format.js";

/** @import { Graph } from "page/bottom_up/flame.js" */
/** @import { Json } from "page/data.js" */
/** @import { Profile } from "page/samples.js" */

/** @typedef {Pick<Graph, "colourOf" | "legend">} Colouring */

const OTHER = "--flame-other";

/**
 * @param {Json} code
 * @param {Profile} profile
 * @returns {Colouring}
 */
export function byModule({ coloured_modules: modules }, { samples: { functions } }) {
  /** @param {Json | undefined} about */
  const of = (about) => {
    const index = modules.indexOf(about?.module);
    return about?.kernel ? "--flame-kernel" : index < 0 ? OTHER : `--flame-module-${index}`;
  };
  /** @type {[string, string][]} */
  const all = [...modules.map((/** @type {string} */ module) => [of({ module }), module]), ["--flame-kernel", "kernel"], [OTHER, "other"]];
  const used = new Set(functions.map(of));
  return { colourOf: (index) => of(functions[index]), legend: all.filter(([colour]) => used.has(colour)) };
}

/**
 * By the IPC of each function's own code, or without any, by the share of its cycles that did not stall.
 * @param {Json} code
 * @param {Profile} profile
 * @returns {Colouring}
 */
export function byCpi({ ipc_bands: bands }, profile) {
  /** @param {number} index */
  const colourOf = (index) => {
    const pace = profile.samples.ipc ? profile.ipc(index) : 100 - profile.samples.functions[index]?.stalled_cycles_pct;
    const band = bands.findIndex((/** @type {Json} */ { below = Infinity }) => pace < below);
    return band < 0 ? OTHER : `--flame-ipc-${band}`;
  };
  const legend = bands.map((/** @type {Json} */ band, /** @type {number} */ index) => [`--flame-ipc-${index}`, band.label]);
  return { colourOf, legend: [...legend, [OTHER, "too few samples of its own"]] };
}

/**
 * @param {Profile} profile
 * @param {Colouring} colouring
 * @param {boolean} isInverted
 * @returns {Graph}
 */
export function graphOf(profile, colouring, isInverted) {
  const share = (/** @type {number} */ part) => format.percent((100 * part) / profile.weight);
  /** @type {Graph["figures"]} */
  const figures = ({ index, weight, samples, next }) => {
    const [ipc, stalled] = [profile.ipc(index), profile.samples.functions[index]?.stalled_cycles_pct];
    /** @type {[string, string][]} */
    const known = [[isInverted ? "through here" : "with what it calls", share(weight)], ["samples", format.count(samples)]];
    if (!isInverted && index >= 0) known.splice(1, 0, ["in its own code", share(next().reduce((rest, call) => rest - call.weight, weight))]);
    if (ipc) known.push(["IPC and CPI of its own code", `${format.fixed(ipc)}, ${format.fixed(1 / ipc)}`]);
    if (stalled !== undefined) known.push(["stalled, in its own code", format.percent(stalled)]);
    return known;
  };
  return { ...colouring, root: (isInverted ? invertedTree : callTree)(profile), functions: profile.samples.functions, figures };
}
