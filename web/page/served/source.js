// A recording as a Source: the server analyses each selection afresh.
import { unpack } from "page/data.js";
import { messageOf, request } from "page/served/server.js";
import * as state from "page/state.js";
import { selection } from "page/view.js";

/** @import { Data } from "page/data.js" */
/** @import { Selection } from "page/view.js" */

const KEPT_ANSWERS = 6;

/** One reading of a recording. When that has grown, a new one takes its place. */
export class Snapshot {
  /** @type {Map<string, {data: Promise<Data>, pending?: AbortController}>} by query, oldest first */
  #answers = new Map();
  /** Why the present selection has no detail. */
  problem = "";

  /**
   * @param {string} path
   * @param {Data} run
   * @param {() => void} onChange of isBusy or problem
   */
  constructor(path, run, onChange) {
    this.path = path;
    this.run = run;
    this.onChange = onChange;
  }

  /**
   * @param {string} path
   * @param {string} query
   * @param {AbortSignal} [signal]
   */
  static async fetch(path, query, signal) {
    return unpack(await (await request(`${path}/data?${query}`, { signal })).blob());
  }

  get #host() {
    return this.run.ofHost(state.get("host")) ?? this.run;
  }

  get isBusy() {
    return [...this.#answers.values()].some(({ pending }) => pending);
  }

  /**
   * The query for a selection, and then the one for all threads in its range.
   * @param {Selection} selected
   */
  #queries({ from, to, tids }) {
    const { complete, recorded_s: recorded } = this.#host.report.run;
    // The file may have grown since, and the buckets of every answer must line up.
    const end = to ?? (complete ? undefined : recorded);
    const range = [from && `from=${from}`, end && `to=${end}`].filter(Boolean);
    const threads = [...(tids ?? [])].map((tid) => `thread=${tid}`);
    if (tids && this.#host.hostName) threads.push(`host=${encodeURIComponent(this.#host.hostName)}`);
    return [[...range, ...threads].join("&"), from || to ? range.join("&") : ""];
  }

  /** @param {string} query */
  #answer(query) {
    const known = query ? this.#answers.get(query) : { data: Promise.resolve(this.run) };
    if (known) return known.data;
    const pending = new AbortController();
    /** @type {{data: Promise<Data>, pending?: AbortController}} */
    const answer = { data: Snapshot.fetch(this.path, query, pending.signal), pending };
    answer.data.then(() => delete answer.pending, () => pending.signal.aborted || this.#answers.delete(query));
    this.#answers.set(query, answer);
    if (this.#answers.size > KEPT_ANSWERS) this.#answers.delete([...this.#answers.keys()][0]);
    return answer.data;
  }

  /** The server stops work on a request that is withdrawn. */
  dropStale() {
    const wanted = this.#queries(selection());
    for (const [query, { pending }] of this.#answers) {
      if (!pending || wanted.includes(query)) continue;
      pending.abort();
      this.#answers.delete(query);
    }
    if (!["from", "to", "threads"].some(state.get)) this.problem = "";
  }

  /** @param {Selection} selected */
  async detail(selected) {
    const queries = this.#queries(selected);
    const { hostName } = this.#host;
    const answers = Promise.all(queries.map((query) => this.#answer(query)));
    this.problem = "";
    this.onChange();
    try {
      const [detail, everyone] = (await answers).map((data) => data.ofHost(hostName));
      if (!detail || !everyone) return undefined;
      // Threads that are left out keep their rows, so that they can be added.
      detail.tracks = new Map([...everyone.tracks, ...detail.tracks]);
      return detail;
    } catch (error) {
      if (queries[0] === this.#queries(selection())[0]) this.problem = messageOf(error);
      return undefined;
    } finally {
      this.onChange();
    }
  }
}
