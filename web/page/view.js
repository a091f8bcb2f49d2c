// The data as the reader has filtered it. Tabs and the timeline draw from this alone.
import { Profile } from "page/samples.js";
import { figureOf } from "page/series.js";
import * as state from "page/state.js";

/** @import { Data, Json, Range } from "page/data.js" */
/** @import { Samples } from "page/samples.js" */

/** @typedef {{from?: number, to?: number, tids?: Set<number>}} Selection */

/** @returns {Selection} */
export function selection() {
  const tids = state.get("threads")?.split(",").map(Number).filter(Number.isInteger);
  return { from: state.getNumber("from"), to: state.getNumber("to"), tids: tids?.length ? new Set(tids) : undefined };
}

export class View {
  /** @type {Map<Samples, Profile>} */
  #profiles = new Map();

  /**
   * @param {Data} run all of it
   * @param {Data} [detail] a server's, of exactly the selection
   */
  constructor(run, detail) {
    const { from, to, tids } = selection();
    this.run = run;
    this.data = detail ?? run;
    /** Unless isNarrowed, its figures are those of the selection. */
    this.report = this.data.report;
    this.range = detail ? detail.all : run.snap(from ?? -Infinity, to ?? Infinity);
    this.from = this.data.edges[this.range.first];
    this.to = this.data.edges[this.range.end];
    this.tids = tids;
    this.isZoomed = this.from > run.edges[0] || this.to < run.edges[run.all.end];
    /** Whether the range is shorter than the report's. What has no buckets must then say so. */
    this.isNarrowed = this.isZoomed && !detail;
    /** Likewise, whether the report is of more threads than were chosen. */
    this.hasFewerThreads = Boolean(tids) && !detail;
  }

  /**
   * A track's figures in the range, by their JSON keys.
   * @param {string} id
   * @returns {Record<string, number>}
   */
  figures(id) {
    const series = this.data.tracks.get(id)?.series ?? [];
    return Object.fromEntries(series.map((each) => [each.key, figureOf(each, this.range)]));
  }

  /**
   * An item of the report, with the range's figures in place of those that its track has.
   * @param {string} id
   * @param {Json} item
   * @returns {Json}
   */
  inRange(id, item) {
    return this.isNarrowed ? { ...item, ...this.figures(id) } : { ...this.figures(id), ...item };
  }

  /** @param {number} tid */
  hasThread(tid) {
    return this.tids?.has(tid) ?? true;
  }

  /** @param {number} tid */
  threadName(tid) {
    return this.run.threads.get(tid)?.name || `thread ${tid}`;
  }

  /** Undefined if nothing was sampled. */
  get profile() {
    return this.profileOf(this.data.samples);
  }

  /** @param {Samples | undefined} samples */
  profileOf(samples) {
    if (samples && !this.#profiles.has(samples)) this.#profiles.set(samples, new Profile(samples, { range: this.range, tids: this.tids }));
    return samples && this.#profiles.get(samples);
  }

  /**
   * The change of state that zooms to these seconds.
   * @param {number} from
   * @param {number} to
   * @returns {state.Changes}
   */
  zoomTo(from, to) {
    const { edges, all } = this.run;
    const short = (/** @type {number} */ moment) => Number(moment.toFixed(9));
    return { from: from > edges[0] ? short(from) : undefined, to: to < edges[all.end] ? short(to) : undefined };
  }

  /** @param {Range} range of this view's buckets */
  zoomToBuckets({ first, end }) {
    return this.zoomTo(this.data.edges[first], this.data.edges[end]);
  }
}
