// A profile's call trees, from the outermost function inwards and from the hot one outwards. Each
// level is summed only when something asks for it.
import { el } from "page/dom.js";

/** @import { Json } from "page/data.js" */
/** @import { Profile } from "page/samples.js" */

/**
 * @typedef {object} Call
 * @property {number} index of its function; -1 for a root
 * @property {number} samples
 * @property {number} weight
 * @property {boolean} hasMore whether next() has any
 * @property {() => Call[]} next its callees, or in an inverted tree its callers; heaviest first
 */

/**
 * How a function is named in the URL.
 * @param {Json} about
 */
export function functionKey({ module, name }) {
  return `${module}:${name}`;
}

/** @param {Json} about */
export function functionName({ name, inlined }) {
  return el("span", { class: inlined ? "code inlined" : "code", title: inlined ? `${name} (inlined)` : name }, name);
}

/**
 * @param {Omit<Call, "next">} call
 * @param {() => Call[]} sum
 * @returns {Call}
 */
export function lazily({ index, samples, weight, hasMore }, sum) {
  /** @type {Call[] | undefined} */
  let known;
  return { index, samples, weight, hasMore, next: () => (known ??= sum().sort((a, b) => b.weight - a.weight)) };
}

/** @param {Profile} profile */
export function callTree({ samples: { nodes }, nodeTotal, nodeSelf }) {
  const [firstChild, nextSibling] = [new Uint32Array(nodes.parent.length), new Uint32Array(nodes.parent.length)];
  for (let node = nodes.parent.length - 1; node > 0; node--) {
    if (!nodeTotal.samples[node]) continue;
    nextSibling[node] = firstChild[nodes.parent[node]];
    firstChild[nodes.parent[node]] = node;
  }
  /** @type {(node: number) => Call} */
  const callAt = (node) => {
    const [samples, weight] = [nodeTotal.samples[node], nodeTotal.weights[node]];
    return lazily({ index: node ? nodes.function[node] : -1, samples, weight, hasMore: samples > nodeSelf.samples[node] }, () => {
      const callees = [];
      for (let child = firstChild[node]; child; child = nextSibling[child]) callees.push(callAt(child));
      return callees;
    });
  };
  return callAt(0);
}

/** @param {Profile} profile */
export function invertedTree({ samples: { nodes }, nodeSelf, count, weight }) {
  /**
   * @param {number[]} trails in turn, a node where samples ended and the node reached from it so far
   * @returns {Call[]}
   */
  function byFunction(trails) {
    /** @type {Map<number, {samples: number, weight: number, onward: number[]}>} */
    const sums = new Map();
    for (let at = 0; at < trails.length; at += 2) {
      const [leaf, reached] = [trails[at], trails[at + 1]];
      let sum = sums.get(nodes.function[reached]);
      if (!sum) sums.set(nodes.function[reached], (sum = { samples: 0, weight: 0, onward: [] }));
      sum.samples += nodeSelf.samples[leaf];
      sum.weight += nodeSelf.weights[leaf];
      if (nodes.parent[reached]) sum.onward.push(leaf, nodes.parent[reached]);
    }
    return [...sums].map(([index, sum]) => lazily({ index, samples: sum.samples, weight: sum.weight, hasMore: sum.onward.length > 0 }, () => byFunction(sum.onward)));
  }

  return lazily({ index: -1, samples: count, weight, hasMore: count > 0 }, () => {
    /** @type {number[]} */
    const trails = [];
    nodeSelf.samples.forEach((samples, node) => samples && trails.push(node, node));
    return byFunction(trails);
  });
}
