// Samples by bucket, thread, CPU and stack. src/present/page/json_samples.c has the layout.

/** @import { Json, Range } from "page/data.js" */

/** Samples and their weights, by some index. Shares come from weights. */
export class Weights {
  /** @param {number} size */
  constructor(size) {
    this.samples = new Float64Array(size);
    this.weights = new Float64Array(size);
  }

  /**
   * @param {number} index
   * @param {Weights} other
   * @param {number} otherIndex
   */
  add(index, other, otherIndex) {
    this.samples[index] += other.samples[otherIndex];
    this.weights[index] += other.weights[otherIndex];
  }
}

/**
 * Reads numbers into a column, from an index on. Returns where they end.
 * @param {Uint8Array} bytes
 * @param {number} at
 * @param {Uint32Array | Float64Array} column
 * @param {number} first
 */
function readColumn(bytes, at, column, first) {
  for (let index = first; index < column.length; index++) {
    let byte = bytes[at++];
    let value = byte & 127;
    for (let factor = 128; byte & 128; factor *= 128) {
      byte = bytes[at++];
      value += (byte & 127) * factor;
    }
    column[index] = value;
  }
  return at;
}

/**
 * The page's hottest loop, kept small so that it is compiled soon.
 * @param {Weights} sums
 * @param {Samples["rows"]} rows
 * @param {number} firstRow of a group
 * @param {number} endRow
 */
function addRows({ samples: siteSamples, weights: siteWeights }, { siteStep, samples, weight }, firstRow, endRow) {
  for (let row = firstRow, site = 0; row < endRow; row++) {
    site += siteStep[row];
    siteSamples[site] += samples[row];
    siteWeights[site] += samples[row] * weight[row];
  }
}

/** @typedef {{range: Range, tids?: Set<number>, cpu?: number}} Filter */

export class Samples {
  /** @type {{instructions: Samples, cycles: Samples, least_samples: number, most: number} | undefined} what a function's IPC is the ratio of */
  ipc;

  /**
   * @param {Json} about
   * @param {Uint8Array} bytes
   * @param {any[]} functions the report's; for a term of IPC, their indexes there
   */
  constructor(about, bytes, functions) {
    let { at } = about;
    /** @type {<Column extends Uint32Array | Float64Array>(into: Column, first?: number) => Column} */
    const read = (into, first = 0) => {
      at = readColumn(bytes, at, into, first);
      return into;
    };
    const column = (/** @type {number} */ size, first = 0) => read(new Uint32Array(size), first);
    const { nodes, spots, sites, groups, rows } = about;

    this.functions = functions;
    /** Over a long range, so that they cannot be told apart by time, thread or CPU. */
    this.isSummed = Boolean(about.is_summed);
    /** @type {string[]} */
    this.files = about.files;
    /** The call tree, depth first. Node 0 is the root, which has no function. */
    this.nodes = { parent: column(nodes, 1).map((back, node) => node - back), function: column(nodes, 1) };
    /** Instructions on which samples ended. */
    this.spots = { file: column(spots), line: column(spots), offset: read(new Float64Array(spots)) };
    this.sites = { node: column(sites), spot: column(sites), inlined: column(sites) };
    this.groups = { bucket: column(groups), tid: column(groups), cpu: column(groups), rows: column(groups) };
    this.rows = { siteStep: column(rows), samples: read(new Float64Array(rows)), weight: column(rows) };
  }

  /**
   * @param {Filter} filter
   * @param {(group: number, firstRow: number, endRow: number) => void} visit
   */
  #eachGroup({ range, tids, cpu }, visit) {
    const { groups } = this;
    for (let group = 0, row = 0; group < groups.rows.length; row += groups.rows[group++]) {
      const isInRange = groups.bucket[group] >= range.first && groups.bucket[group] < range.end;
      const isInPlace = (!tids || tids.has(groups.tid[group])) && (cpu === undefined || cpu === groups.cpu[group]);
      if (this.isSummed || (isInRange && isInPlace)) visit(group, row, row + groups.rows[group]);
    }
  }

  /** @param {Filter} filter */
  bySite(filter) {
    const sums = new Weights(this.sites.node.length);
    this.#eachGroup(filter, (_, firstRow, endRow) => addRows(sums, this.rows, firstRow, endRow));
    return sums;
  }

  /**
   * @param {Filter} filter
   * @param {"tid" | "cpu" | "bucket"} by
   */
  totalsBy(filter, by) {
    /** @type {Map<number, {samples: number, weight: number}>} */
    const totals = new Map();
    const { samples, weight } = this.rows;
    this.#eachGroup(filter, (group, firstRow, endRow) => {
      const key = this.groups[by][group];
      const total = totals.get(key) ?? { samples: 0, weight: 0 };
      for (let row = firstRow; row < endRow; row++) {
        total.samples += samples[row];
        total.weight += samples[row] * weight[row];
      }
      totals.set(key, total);
    });
    return totals;
  }
}

/** The samples that pass a filter, summed by site, by node and by function. */
export class Profile {
  /** @type {Float64Array | undefined} */
  #ipcs;

  /**
   * @param {Samples} samples
   * @param {Filter} filter
   */
  constructor(samples, filter) {
    const { nodes, sites, functions } = samples;
    const nodeCount = nodes.parent.length;

    this.samples = samples;
    this.filter = filter;
    this.sites = samples.bySite(filter);
    this.nodeSelf = new Weights(nodeCount);
    this.nodeTotal = new Weights(nodeCount);
    this.self = new Weights(functions.length);
    /** Recursion counts once. */
    this.total = new Weights(functions.length);

    for (let site = 0; site < sites.node.length; site++) this.nodeSelf.add(sites.node[site], this.sites, site);
    for (let node = nodeCount - 1; node > 0; node--) {
      this.self.add(nodes.function[node], this.nodeSelf, node);
      this.nodeTotal.add(node, this.nodeSelf, node);
      this.nodeTotal.add(nodes.parent[node], this.nodeTotal, node);
    }
    const path = [0];
    const onPath = new Uint32Array(functions.length);
    for (let node = 1; node < nodeCount; node++) {
      while (path[path.length - 1] !== nodes.parent[node]) onPath[nodes.function[path.pop() ?? 0]]--;
      if (!onPath[nodes.function[node]]++) this.total.add(nodes.function[node], this.nodeTotal, node);
      path.push(node);
    }
    this.count = this.nodeTotal.samples[0];
    this.weight = this.nodeTotal.weights[0];
  }

  /**
   * Of a function's own code; NaN if C's terms do not allow one.
   * @param {number} index
   */
  ipc(index) {
    const { ipc: terms, functions } = this.samples;
    if (!terms || this.#ipcs) return this.#ipcs?.[index] ?? NaN;
    const [instructions, cycles] = [terms.instructions, terms.cycles].map((term) => {
      const { self } = new Profile(term, this.filter);
      const sums = new Weights(functions.length);
      term.functions.forEach((main, at) => main !== null && sums.add(main, self, at));
      return sums;
    });
    this.#ipcs = cycles.weights.map((weight, at) => {
      const ipc = instructions.weights[at] / weight;
      return cycles.samples[at] >= terms.least_samples && ipc <= terms.most ? ipc : NaN;
    });
    return this.#ipcs[index];
  }

  /**
   * Every function with samples in it or under it, hottest first, with the JSON report's keys.
   * @param {number} [whole] the weight that is 100%
   */
  functions(whole = this.weight) {
    const { self, total } = this;
    return [...this.samples.functions.keys()]
      .filter((index) => total.samples[index])
      .sort((a, b) => self.weights[b] - self.weights[a] || total.weights[b] - total.weights[a])
      .map((index) => ({
        index,
        about: this.samples.functions[index],
        self_samples: self.samples[index],
        total_samples: total.samples[index],
        self_pct: (100 * self.weights[index]) / whole,
        total_pct: (100 * total.weights[index]) / whole,
      }));
  }
}
