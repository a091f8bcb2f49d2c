// The path of a packet, with each stage's figures and the verdict's limit marked on it.
import { el } from "page/dom.js";
import * as format from "page/format.js";
import { trackOf } from "page/platform/pcie.js";
import * as state from "page/state.js";
import { rowsOf } from "page/summary/columns.js";
import { QUEUE_KEYS } from "page/summary/dpdk.js";
import { card, wholeRun } from "page/widgets/card.js";

/** @import { Json } from "page/data.js" */
/** @import { View } from "page/view.js" */

const MOST_RINGS = 3;
/** Marks a figure that the range does not change. */
const WHOLE = true;

/**
 * @typedef {object} Stage
 * @property {string} kind
 * @property {string} title
 * @property {string[]} cards that have its figures; the first that the page has is linked
 * @property {[format.Figure, (value: number) => string, typeof WHOLE?][]} figures those that are known are shown
 * @property {string} [note]
 * @property {number[]} [tids]
 */

/** @type {Record<string, string[]>} */
const KINDS_BY_LIMIT = {
  link: ["wire"],
  "io-path": ["nic", "pcie"],
  pcie: ["pcie"],
  memory: ["memory"],
  buffers: ["memory"],
  "tx-queue": ["tx"],
  cpu: ["cores"],
  stalls: ["cores"],
  blocked: ["cores"],
};

/**
 * @param {Json[]} items
 * @param {(item: Json) => format.Figure} figure
 * @param {(a: number, b: number) => number} [join]
 */
function over(items, figure, join = (a, b) => a + b) {
  const known = items.map(figure).filter(format.isKnown);
  return known.length ? known.reduce((a, b) => join(a, b)) : NaN;
}

const pps = (/** @type {string} */ what) => (/** @type {number} */ value) => `${format.scaled(value, "pps")} ${what}`;
const share = (/** @type {string} */ what) => (/** @type {number} */ value) => `${format.percent(value)} ${what}`;
const bytes = (/** @type {string} */ what) => (/** @type {number} */ value) => `${format.bandwidth(value)} ${what}`;

/**
 * @param {Json} report
 * @returns {Stage[]}
 */
function hardwareStages({ nics = [], dpdk, pcie = [], pcie_load: modelled = [], memory, af_xdp: sockets }) {
  const drops = over(nics.flatMap((/** @type {Json} */ nic) => [nic.port_drop_pps, nic.ring_drop_pps, nic.merged_drop_pps]), Number);
  const delivered = over(nics, (nic) => nic.delivered_pps);
  const ports = dpdk?.ports ?? [];
  const measured = over(pcie, (device) => device.utilisation_pct, Math.max);
  const model = over(modelled, (load) => Math.max(load.upstream_usable_pct, load.downstream_usable_pct), Math.max);
  return [
    {
      kind: "wire",
      title: "Wire",
      cards: ["nics", "ports"],
      figures: [[over(nics, (nic) => nic.offered_pps), pps("offered")], [over(nics, (nic) => nic.rx_wire_pct, Math.max), share("of line rate")]],
    },
    {
      kind: "nic",
      title: "NIC",
      cards: ["nics", "ports"],
      figures: format.isKnown(delivered)
        ? [[delivered, pps("delivered")], [drops, pps("dropped")]]
        : [[over(ports, (port) => port.rx_pps), pps("delivered")], [over(ports, (port) => port.missed_packets), (missed) => `${format.count(missed)} missed`]],
    },
    {
      kind: "pcie",
      title: "PCIe",
      cards: ["pcie"],
      figures: [
        format.isKnown(measured) ? [measured, share("used"), WHOLE] : [model, share("by the model"), WHOLE],
        [over(pcie, (device) => device.inbound_write_bytes_per_s), bytes("written")],
      ],
    },
    {
      kind: "memory",
      title: "Memory",
      cards: ["dram", "pools", "af-xdp"],
      figures: [
        [memory?.total_bytes_per_s, bytes("DRAM")],
        [memory?.dram_pct, share("of peak")],
        [over(dpdk?.mempools ?? [], (pool) => pool.free_min, Math.min), (free) => `${format.count(free)} buffers left`],
        [over(sockets, (socket) => socket.fill_ring_empty), (times) => `fill ring empty ${format.scaled(times)} times`],
      ],
    },
  ];
}

/**
 * @param {Json} report
 * @returns {Stage}
 */
function receivingStage({ dpdk, napi }) {
  /** @type {Json[]} */
  const cores = dpdk?.threads.length ? dpdk.threads : (napi?.cpus?.filter((/** @type {Json} */ cpu) => cpu.serves_queue) ?? []);
  return {
    kind: "cores",
    title: "Cores",
    note: cores.length === 1 ? (cores[0].name ?? `CPU ${cores[0].cpu}`) : cores.length ? `${cores.length} receiving` : undefined,
    tids: cores.map(({ tid }) => tid),
    cards: ["pollers", "receive"],
    figures: [
      [over(cores, (core) => core.rx_pps), pps("received")],
      [over(cores, (core) => core.load_pct?.best, Math.max), share(cores.length > 1 ? "load at most" : "load"), WHOLE],
      [over(cores, (core) => core.idle_pct, Math.min), share(cores.length > 1 ? "idle at least" : "idle")],
    ],
  };
}

/**
 * Follows the rings from these threads on. The report lists the worst ring first.
 * @param {View} view
 * @param {Json} report
 * @param {number[]} tids
 * @returns {Stage[]}
 */
function ringStages(view, report, tids) {
  /** @type {Json[]} */
  const rings = (report.dpdk?.rings ?? []).filter((/** @type {Json} */ ring) => !["idle", "no stage", "port"].includes(ring.condition));
  /** @type {Stage[]} */
  const stages = [];
  while (rings.length && stages.length < 2 * MOST_RINGS) {
    const next = rings.findIndex((ring) => ring.fed_by?.some((/** @type {Json} */ user) => tids.includes(user.tid)));
    if (next < 0 && stages.length) break;
    const [ring] = rings.splice(Math.max(next, 0), 1);
    tids = ring.drained_by?.map((/** @type {Json} */ user) => user.tid) ?? [];
    const threads = tids.map((tid) => view.inRange(`threads/${tid}`, view.data.threads.get(tid) ?? {}));
    stages.push(
      { kind: "ring", title: "Ring", note: ring.name, cards: ["rings"], figures: [[ring.mean_used_pct, share("full")], [ring.backed_up_pct, share("backed up")]] },
      {
        kind: "cores",
        title: "Cores",
        note: tids.length === 1 ? view.threadName(tids[0]) : tids.length ? format.counted(tids.length, "thread") : undefined,
        tids,
        cards: ["threads"],
        figures: [[ring.dequeued_per_s, (rate) => `${format.inUnit(rate, "/s")} taken`], [over(threads, (each) => each.cpu_pct, Math.max), share("CPU")]],
      },
    );
  }
  return stages;
}

/**
 * @param {Json} report
 * @returns {Stage[]}
 */
function sendingStages({ nics = [], dpdk }) {
  const queues = dpdk?.tx_queues ?? [];
  const sent = queues.length ? over(queues, (queue) => queue.tx_pps) : over(nics, (nic) => nic.sent_pps);
  /** @type {Stage["figures"]} */
  const figures = [[sent, pps("sent")], [over(queues, (queue) => queue.refused_pct, Math.max), share("refused")], [over(nics, (nic) => nic.tx_full_pps || NaN), pps("dropped")]];
  return figures.some(([figure]) => figure) ? [{ kind: "tx", title: "Tx", cards: ["tx-queues", "nics"], figures }] : [];
}

/**
 * @param {View} view
 * @param {Stage[]} stages
 */
function limitingStages({ report, data }, stages) {
  const { limit } = report.verdict;
  const kinds = limit === "quota" ? [report.findings[0].id === "cpu-quota" ? "cores" : "nic"] : (KINDS_BY_LIMIT[limit] ?? []);
  const named = stages.filter(({ kind }) => kinds.includes(kind));
  if (!kinds.includes("cores")) return named;
  const tid = data.root.blamed_tid;
  if (tid) return named.filter(({ tids }) => tids?.includes(tid));
  return named.length === 1 && named[0].tids?.length ? named : [];
}

/**
 * @param {View} view
 * @param {Stage} stage
 * @param {Stage[]} limiting
 * @param {HTMLElement[]} cards
 */
function stageBox(view, stage, limiting, cards) {
  const lines = stage.figures.flatMap(([figure, say, isWhole]) => (format.isKnown(figure) ? el("p", isWhole && view.isNarrowed ? "unchanged" : "", say(figure)) : []));
  const at = lines.length ? stage.cards.find((id) => cards.some((each) => each.id === id)) : "not-measured";
  const isLimit = limiting.includes(stage);
  const href = cards.some((each) => each.id === at) && state.link({ at });
  return el(
    "li",
    { class: ["stage", isLimit && "limiting", !lines.length && "unmeasured"].filter(Boolean).join(" "), "data-stage": stage.kind },
    el(
      "a",
      { href },
      isLimit && el("span", "flag", limiting.length > 1 ? "one of these" : "bottleneck"),
      el("h3", "", stage.title, " ", el("small", "quiet", stage.note)),
      lines.length ? lines : el("p", "quiet", "not measured"),
    ),
  );
}

/**
 * The parts of the report that the stages are drawn from, with the range's figures.
 * @param {View} view
 */
function inRange(view) {
  const { nics, dpdk, napi, pcie = [], pcie_load, memory } = view.report;
  return {
    nics: rowsOf(view, "nics", nics, "name"),
    pcie: pcie.map((/** @type {Json} */ device) => view.inRange(trackOf(device), device)),
    pcie_load,
    af_xdp: rowsOf(view, "af_xdp", view.report.af_xdp),
    memory: memory && view.inRange("memory", memory),
    napi: napi && { cpus: rowsOf(view, "napi.cpus", napi.cpus, "cpu") },
    dpdk: dpdk && {
      threads: dpdk.threads.map((/** @type {Json} */ thread) => view.inRange(`threads/${thread.tid}`, thread)),
      ports: rowsOf(view, "dpdk.ports", dpdk.ports, "pid", "port"),
      tx_queues: rowsOf(view, "dpdk.tx_queues", dpdk.tx_queues, ...QUEUE_KEYS),
      rings: rowsOf(view, "dpdk.rings", dpdk.rings, "pid", "name"),
      mempools: rowsOf(view, "dpdk.mempools", dpdk.mempools, "pid", "name"),
    },
  };
}

/**
 * @param {View} view
 * @param {HTMLElement[]} cards
 */
export function pathCard(view, cards) {
  const { report } = view;
  if (!report.nics?.some((/** @type {Json} */ nic) => nic.delivered_pps || nic.offered_pps || nic.sent_pps) && !report.dpdk?.queues.length && !report.napi) return false;
  const parts = inRange(view);
  const receiving = receivingStage(parts);
  const stages = [...hardwareStages(parts), receiving, ...ringStages(view, parts, receiving.tids ?? []), ...sendingStages(parts)];
  const limiting = limitingStages(view, stages);
  const note = view.isNarrowed && ["The bottleneck and figures marked * are of the ", wholeRun(view)];
  return card({ id: "path", title: "Path of a packet", note }, el("ol", "path", stages.map((stage) => stageBox(view, stage, limiting, cards))));
}
