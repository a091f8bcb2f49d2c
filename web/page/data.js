// What src/present/page packs: a report, the glossary, and the same selection in buckets of time.
import { Samples } from "page/samples.js";

/** @typedef {Record<string, any>} Json a part of the JSON report; docs/json.md has the keys */

/**
 * @typedef {object} Series one figure, by bucket; see src/analyze/buckets/track.h
 * @property {string} key
 * @property {"ratio" | "total" | "most" | "least"} sum
 * @property {number} scale
 * @property {(number | null)[]} part null where nothing was measured
 * @property {number[]} [whole]
 * @property {number[]} [least_whole]
 * @property {number[]} [pause]
 * @property {string} [unit]
 * @property {string} [row] it is drawn on the timeline if it has one
 * @property {string} [label]
 * @property {string} [term]
 * @property {boolean} is_bad
 * @property {boolean} is_fit
 */

/**
 * @typedef {object} Histogram
 * @property {number[]} edges one more than there are bins
 * @property {number[]} middles what a value in each bin is taken to be
 * @property {number[][]} buckets a bin and its count in turn; those at the end may be missing
 */

/**
 * @typedef {object} Track
 * @property {string} id such as "threads/4242" or "dpdk.ports/41/0"
 * @property {string} label
 * @property {string} group
 * @property {number} [tid]
 * @property {boolean} [isOthersThread] of another host than the one in the views
 * @property {Series[]} series
 * @property {Histogram} [histogram]
 */

/** @typedef {{first: number, end: number}} Range of buckets; end is the one after the last */

/**
 * Another host's track, cut to these buckets. Its thread is no filter here.
 * @param {Track} track
 * @param {string} id
 * @param {number} skipped
 * @param {number} count
 * @returns {Track}
 */
function borrowed({ label, tid, group, series }, id, skipped, count) {
  /** @type {(column: any[] | undefined, none: null | 0) => any} */
  const cut = (column, none) => column && Array.from({ length: count }, (_, at) => column[at + skipped] ?? none);
  return {
    id,
    group,
    label: tid ? `${label} ${tid}` : label,
    isOthersThread: Boolean(tid),
    series: series.map((each) => ({ ...each, part: cut(each.part, null), whole: cut(each.whole, 0), least_whole: cut(each.least_whole, 0), pause: cut(each.pause, 0) })),
  };
}

/**
 * Turns columns that came as text into lists, in place.
 * @param {Json | undefined} holder
 * @param {string[]} keys
 */
function readColumns(holder, keys) {
  for (const key of keys) if (holder && key in holder) holder[key] = JSON.parse(`[${holder[key]}]`);
}

export class Data {
  /**
   * @param {Json} root
   * @param {Uint8Array} packedSamples
   */
  constructor(root, packedSamples) {
    /** With whatever keys the command added. */
    this.root = root;
    /** @type {Json} */
    this.report = root.report;
    for (const { series, histogram } of root.tracks ?? []) {
      for (const each of series) readColumns(each, ["part", "whole", "least_whole", "pause"]);
      readColumns(histogram, ["buckets", "edges", "middles"]);
    }
    /** @type {Map<string, Track>} */
    this.tracks = new Map((root.tracks ?? []).map((/** @type {Track} */ track) => [track.id, track]));
    /** @type {Map<number, Json>} */
    this.threads = new Map((this.report.threads ?? []).map((/** @type {Json} */ thread) => [thread.tid, thread]));
    this.samples = root.samples ? new Samples(root.samples, packedSamples, this.report.profile.functions) : undefined;
    /** @type {Map<string, Samples>} of the events that were sampled beside the main one */
    this.eventSamples = new Map();
    for (const { event, functions } of this.report.event_profiles ?? [])
      if (root.event_samples?.[event]) this.eventSamples.set(event, new Samples(root.event_samples[event], packedSamples, functions));
    if (this.samples && root.function_ipc) {
      const term = (/** @type {string} */ name) => new Samples(root.function_ipc[name], packedSamples, root.function_ipc[name].functions);
      this.samples.ipc = { ...root.function_ipc, instructions: term("instructions"), cycles: term("cycles") };
    }

    const { count = 1, first_ns: firstNs = 0, bucket_ns: bucketNs = 0 } = root.buckets ?? {};
    /** @type {{first: number, last: number, bucket: number}[]} each spans some buckets, and is counted in the one */
    this.lateTicks = root.buckets?.late_ticks ?? [];
    const { from_s: from, duration_s: duration } = this.report.run;
    /** In seconds from the start of the run. The first and last buckets may differ in length. */
    this.edges = Array.from({ length: count + 1 }, (_, index) => (firstNs + index * bucketNs) / 1e9);
    this.edges[0] = from;
    this.edges[count] = from + duration;
    /** @type {Range} */
    this.all = { first: 0, end: count };

    /** @type {string | undefined} among several */
    this.hostName = this.report.host?.name;
    /** @type {Data[]} all that were recorded with it, itself among them */
    this.hosts = [this];
  }

  /** @param {string | undefined} name */
  ofHost(name) {
    return this.hosts.find(({ hostName }) => hostName === name);
  }

  /**
   * Puts every host's rows on this one's timeline. Their buckets are of one length, and count from one moment.
   * @param {Data[]} hosts
   */
  shareTimeline(hosts) {
    const own = this.root.buckets;
    this.hosts = hosts;
    /** @type {Map<string, Track[]>} by group, so that like lies beside like */
    const groups = new Map();
    for (const { root, hostName } of hosts) {
      const skipped = Math.round((own.first_ns - root.buckets.first_ns) / own.bucket_ns);
      for (const track of /** @type {Track[]} */ (root.tracks)) {
        const shown = root === this.root ? track : borrowed(track, `hosts/${hostName}/${track.id}`, skipped, own.count);
        if (!groups.has(track.group)) groups.set(track.group, []);
        groups.get(track.group)?.push({ ...shown, group: `${hostName}: ${track.group}` });
      }
    }
    this.tracks = new Map([...groups.values()].flat().map((track) => [track.id, track]));
  }

  /** @param {number} moment in seconds */
  bucketAt(moment) {
    const next = this.edges.findIndex((edge) => edge > moment);
    return next < 0 ? this.all.end - 1 : Math.max(next - 1, 0);
  }

  /**
   * Between the nearest edges, and never empty.
   * @param {number} from
   * @param {number} to
   * @returns {Range}
   */
  snap(from, to) {
    const nearest = (/** @type {number} */ moment) => {
      const bucket = this.bucketAt(moment);
      return bucket + Number(this.edges[bucket + 1] - moment < moment - this.edges[bucket]);
    };
    const first = Math.min(nearest(from), this.all.end - 1);
    return { first, end: Math.max(nearest(to), first + 1) };
  }
}

/** @param {Blob | Uint8Array<ArrayBuffer>} packed by page_data_pack() */
export async function unpack(packed) {
  const stream = new Response(packed).body?.pipeThrough(new DecompressionStream("deflate"));
  const bytes = new Uint8Array(await new Response(stream).arrayBuffer());
  const end = bytes.indexOf(0);
  const root = JSON.parse(new TextDecoder().decode(bytes.subarray(0, end)));
  /** @type {Json[]} */
  const parts = [{ root, samples_at: 0 }, ...(root.other_hosts ?? [])];
  const hosts = parts.map((part) => new Data({ glossary: root.glossary, ...part.root }, bytes.subarray(end + 1 + part.samples_at)));
  if (root.other_hosts) for (const host of hosts) host.shareTimeline(hosts);
  return hosts[0];
}
