// The Summary's cards on DPDK: pollers, queues and their batches, ports, rings and pools.
import { el } from "page/dom.js";
import * as format from "page/format.js";
import { binsOf } from "page/series.js";
import { isSelected } from "page/slow_calls/outliers.js";
import * as column from "page/summary/columns.js";
import { card, shareBar } from "page/widgets/card.js";
import { histogram, smallHistogram } from "page/widgets/histogram.js";
import { table } from "page/widgets/table.js";
import { maybeTerm, term } from "page/widgets/term.js";

/** @import { Json } from "page/data.js" */
/** @import { View } from "page/view.js" */

export const QUEUE_KEYS = ["pid", "port", "queue", "tid"];
const RECEIVERS = [
  { list: "queues", title: "Rx queues", keys: QUEUE_KEYS },
  { list: "event_ports", title: "Event ports", keys: ["pid", "device", "port", "tid"] },
];

const queueName = (/** @type {Json} */ { device, port, queue }) => (device === undefined ? `port ${port} queue ${queue}` : `device ${device} port ${port}`);
/** @type {column.Column} */
const queueColumn = { key: "queue", title: "queue", isText: true, value: (row) => (row.device ?? row.port) * 65536 + (row.queue ?? row.port), show: (_, row) => queueName(row) };

/**
 * Empty polls would dwarf the rest, so they are left to the spin.
 * @param {number[]} polls by the packets that each returned
 */
export function batchChart(polls) {
  const step = 2 ** Math.max(Math.ceil(Math.log2((polls.length - 1) / 8)), 0);
  const bins = polls.slice(1).map((count, index) => ({
    label: format.counted(index + 1, "packet"),
    tick: index === 0 || (index + 1) % step === 0 ? String(index + 1) : undefined,
    count,
  }));
  return { title: "Polls by the packets that they returned", bins, counts: "polls" };
}

/**
 * @param {View} view
 * @param {string} track
 * @param {Json} queue
 */
function queueBatches(view, track, queue) {
  const bins = view.data.tracks.get(track)?.histogram;
  const inRange = bins && view.isNarrowed ? binsOf(bins, view.range) : queue.batches;
  return batchChart(queue.batches.map((/** @type {number} */ _, /** @type {number} */ size) => inRange[size] ?? 0));
}

/** @param {View} view */
function pollersCard(view) {
  const rows = column.rowsOf(view, "threads", view.report.dpdk.threads, "tid");
  const columns = [
    column.thread(view),
    column.pps("rx_pps", "received", "rx"),
    ...column.headroom(view),
    column.percent("busy_pct", "busy", "busy"),
    column.percent("spin_pct", "spin", "spin"),
    column.count("stalls", "stalls", "stall"),
    column.time("stall_max_ns", "longest", "stall"),
  ];
  return rows.length > 0 && card({ id: "pollers", title: term("poll", "Polling threads") }, table({ id: "pollers", rows, columns }));
}

/**
 * @param {View} view
 * @param {typeof RECEIVERS[0]} kind
 */
function queuesCard(view, { list, title, keys }) {
  const rows = column.rowsOf(view, `dpdk.${list}`, view.report.dpdk[list], ...keys);
  const rowKey = (/** @type {Json} */ row) => keys.map((key) => row[key]).join("/");
  const batches = (/** @type {Json} */ row) => queueBatches(view, `dpdk.${list}/${rowKey(row)}`, row);
  const columns = [
    queueColumn,
    column.thread(view),
    column.pps("rx_pps", "received", "rx"),
    column.count("polls", "polls", "poll"),
    column.percent("spin_pct", "spin", "spin"),
    column.percent("full_pct", "full", "full"),
    column.decimal("mean_batch", "mean batch", "batch"),
    column.unfiltered(view, column.percent("backlog_pct", "backlog", "backlog")),
    column.columnOf((polls, queue) => smallHistogram(batches(queue), "1", String(polls.length - 1)))("batches", "batch sizes", "batch"),
  ];
  /** @param {Json} queue */
  const details = (queue) => histogram({ ...batches(queue), heightPx: 120 });
  return rows.length > 0 && card({ id: list, title }, table({ id: list, rows, columns, details, rowKey }));
}

/** @param {View} view */
function gapsCard(view) {
  /** @type {Json[]} */
  const all = view.report.gaps?.outliers ?? [];
  const rows = all.filter((gap) => isSelected(view, gap));
  const columns = [
    { ...column.text("time_s", "at"), show: (/** @type {number} */ moment) => `${format.fixed(moment, 3)} s` },
    column.thread(view),
    { ...column.text("cause", "cause"), term: "cause", show: (/** @type {string} */ cause) => maybeTerm(cause) },
    { ...column.text("detail", "detail", (gap) => [gap.detail, gap.function && `in ${gap.function}`].filter(Boolean).join(", ")), isWide: true },
    column.time("duration_ns", "length", "stall"),
    column.count("arrived_packets", "arrived"),
    column.loss(column.count("lost_packets", "lost")),
  ];
  const about = { id: "gaps", title: term("stall", "Gaps between polls"), note: `${format.count(rows.length)} kept` };
  return rows.length > 0 && card(about, table({ id: "gaps", rows, columns, sort: "duration_ns", limit: 5 }));
}

/** @param {View} view */
function portsCard(view) {
  const counted = view.report.dpdk.ports.filter((/** @type {Json} */ port) => "rx_packets" in port);
  const rows = column.rowsOf(view, "dpdk.ports", counted, "pid", "port");
  const columns = [
    { ...column.text("port", "port"), show: (/** @type {number} */ port, /** @type {Json} */ row) => [`port ${port} `, el("small", "quiet", row.name)] },
    column.pps("rx_pps", "Rx", "rx"),
    column.pps("tx_pps", "Tx", "sent"),
    column.loss(column.count("missed_packets", "missed", "missed")),
    column.loss(column.count("mbuf_failures", "no mbuf", "mbuf failures")),
  ];
  return rows.length > 0 && card({ id: "ports", title: term("port", "Ports"), isHalf: true }, table({ id: "ports", rows, columns }));
}

/** @param {View} view */
function txCard(view) {
  const rows = column.rowsOf(view, "dpdk.tx_queues", view.report.dpdk.tx_queues, ...QUEUE_KEYS);
  const columns = [queueColumn, column.thread(view), column.pps("tx_pps", "sent", "sent"), column.loss(column.percent("refused_pct", "refused", "refused"))];
  return rows.length > 0 && card({ id: "tx-queues", title: "Tx queues", isHalf: true }, table({ id: "tx", rows, columns }));
}

/** @param {View} view */
function ringsCard(view) {
  const rows = column.rowsOf(view, "dpdk.rings", view.report.dpdk.rings, "pid", "name");
  const users = (/** @type {string} */ key) => (/** @type {Json} */ ring) => ring[key]?.map((/** @type {Json} */ user) => user.name).join(", ");
  const columns = [
    column.text("name", "ring"),
    { ...column.text("fed_by", "fed by", users("fed_by")), term: "stage" },
    { ...column.text("drained_by", "drained by", users("drained_by")), term: "stage" },
    column.unfiltered(view, { ...column.text("condition", "condition"), term: "backed up" }),
    column.count("capacity", "size"),
    column.columnOf((pct) => shareBar(pct))("mean_used_pct", "used", "rte_ring"),
    column.percent("backed_up_pct", "backed up", "backed up"),
    column.perSecond("enqueued_per_s", "in", "rte_ring"),
    column.perSecond("dequeued_per_s", "out", "rte_ring"),
  ];
  return rows.length > 0 && card({ id: "rings", title: term("rte_ring", "Rings") }, table({ id: "rings", rows, columns, limit: 8 }));
}

/** @param {View} view */
function poolsCard(view) {
  const rows = column.rowsOf(view, "dpdk.mempools", view.report.dpdk.mempools, "pid", "name");
  const columns = [
    column.text("name", "pool"),
    column.count("size", "size"),
    column.count("free_mean", "free", "mempool"),
    column.count("free_min", "at least", "mempool"),
    column.loss(column.percent("exhausted_pct", "exhausted", "exhausted")),
    column.unfiltered(view, column.loss(column.perSecond("leaked_per_s", "leaks", "leak"))),
  ];
  return rows.length > 0 && card({ id: "pools", title: term("mempool", "Mempools"), isHalf: true }, table({ id: "pools", rows, columns, limit: 8 }));
}

/** @param {View} view */
export function dpdkCards(view) {
  if (!view.report.dpdk) return [];
  return [pollersCard(view), ...RECEIVERS.map((kind) => queuesCard(view, kind)), ...[portsCard, txCard, ringsCard, poolsCard, gapsCard].map((draw) => draw(view))];
}
