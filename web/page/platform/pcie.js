// The Platform tab's cards on devices: their traffic, and whether it found its lines in the cache.
import { el } from "page/dom.js";
import * as format from "page/format.js";
import * as state from "page/state.js";
import * as column from "page/summary/columns.js";
import { card, shareBar, stats, wholeRun } from "page/widgets/card.js";
import { overTime, unlessTimed } from "page/widgets/over_time.js";
import { table } from "page/widgets/table.js";
import { term } from "page/widgets/term.js";

/** @import { Json } from "page/data.js" */
/** @import { View } from "page/view.js" */

/** @param {Json} device */
export function trackOf(device) {
  return `pcie/${device.address ?? device.label}`;
}

/**
 * @param {View} view
 * @param {Json} device
 */
function deviceCharts(view, device) {
  const track = trackOf(device);
  return [["DMA", "inbound"], ["MMIO", "outbound"]].map(([kind, way]) =>
    overTime(view, {
      title: `${kind} of ${device.label}`,
      caption: [term(kind), ` of ${device.label}`],
      lines: ["write", "read"].map((access) => ({ track, key: `${way}_${access}_bytes_per_s`, label: `${way} ${access}s` })),
    }),
  );
}

/** @param {Json} device */
function doubts(device) {
  return [
    device.attribution_inferred && "Which device made this traffic is inferred.",
    device.counter_shared && "Other devices share its counter.",
    device.bytes_in_whole_lines && "Every transfer counts as 64 bytes, so bytes are overstated.",
    device.utilisation_is_least && "Transactions were not counted, so the link was used at least this much.",
  ].filter(Boolean);
}

/** @param {View} view */
export function pcieCard(view) {
  /** @type {Json[]} */
  const rows = (view.report.pcie ?? []).filter((/** @type {Json} */ device) => "counted_at" in device).map((/** @type {Json} */ device) => view.inRange(trackOf(device), device));
  if (!rows.length) return false;
  const shown = rows.find((device) => trackOf(device) === state.get("device")) ?? rows.find((device) => device.kind === "nic") ?? rows[0];
  const bar = column.columnOf((pct) => shareBar(pct));
  const bytes = column.columnOf((value) => format.scaled(value, "B"));
  const ways = ["inbound write", "inbound read", "outbound write", "outbound read"].flatMap((way) => {
    const key = `${way.replace(" ", "_")}_bytes`;
    return [column.bytesPerSecond(`${key}_per_s`, `${way}s`, way), bytes(key, `${way}s in all`, way)];
  });
  const name = (/** @type {string} */ label, /** @type {Json} */ { address }) => [label, " ", address !== label && el("small", "quiet", address)];
  const perPacket = stats([
    { label: "bytes a packet", term: "DMA", value: format.count(shown.bytes_per_packet) },
    { label: "transactions a packet", term: "transactions a packet", value: format.fixed(shown.transactions_per_packet) },
    { label: "MMIO reads a packet", term: "outbound read", value: format.fixed(shown.mmio_reads_per_packet, 3) },
    { label: "IOTLB misses", term: "IOTLB miss", value: format.percent(shown.iotlb_miss_pct) },
  ]);
  return card(
    { id: "pcie", title: "PCIe by device", note: [rows.length > 1 && "Choose one for its details. ", unlessTimed(view, trackOf(shown))] },
    table({
      id: "devices",
      rows,
      limit: 6,
      rowKey: trackOf,
      isChosen: (device) => rows.length > 1 && device === shown,
      onChoose: (device) => state.set({ device: trackOf(device) }),
      columns: [
        { ...column.text("label", "device"), isWide: true, show: name },
        { ...column.text("link", "link", ({ link }) => link?.gen && `Gen${link.gen} x${link.width}`), term: "PCIe link" },
        ...ways,
        column.unfiltered(view, bar("upstream_utilisation_pct", "to host", "link utilisation")),
        column.unfiltered(view, bar("downstream_utilisation_pct", "to device", "link utilisation")),
      ],
    }),
    el("div", "chart-row", deviceCharts(view, shown)),
    perPacket && el("div", "unfiltered", perPacket, wholeRun(view)),
    el("p", "quiet footnote", term("attribution", "Counted"), ` at ${shown.counted_at}. `, doubts(shown).join(" ")),
  );
}

/**
 * @param {View} view
 * @param {Json} whole the socket, over the run
 */
function ddioOf(view, whole) {
  const track = `io_sockets/${whole.socket}`;
  const socket = view.inRange(track, whole);
  const figures = stats([
    { label: "write misses", term: "DDIO write miss", value: format.percent(socket.ddio_write_miss_pct) },
    { label: "read misses", term: "DDIO read miss", value: format.percent(socket.ddio_read_miss_pct) },
    { label: "a write takes", term: "DMA latency", value: format.time(socket.inbound_write_latency_ns), note: wholeRun(view) },
    { label: "a read takes", term: "DMA latency", value: format.time(socket.inbound_read_latency_ns), note: wholeRun(view) },
  ]);
  const lines = ["ddio_write_miss_pct", "ddio_read_miss_pct"].map((key) => ({ track, key }));
  const room = socket.ddio_bytes && socket.ring_bytes && `The Rx rings hold ${format.scaled(socket.ring_bytes, "B")}; DDIO usually has ${format.scaled(socket.ddio_bytes, "B")} of the cache.`;
  if (!figures) return false;
  const misses = overTime(view, { title: `Misses on socket ${socket.socket}`, caption: "Transfers that missed the cache", lines, joinsGaps: true });
  return card(
    { id: `ddio-${socket.socket}`, title: term("DDIO"), note: [`socket ${socket.socket} `, unlessTimed(view, track)], isHalf: true },
    figures,
    misses,
    el("p", "quiet footnote", room || null, misses && " The counters take turns, and lines join what was counted."),
  );
}

/** @param {View} view */
export function ddioCards(view) {
  return /** @type {Json[]} */ (view.report.io_sockets ?? []).flatMap((socket) => ddioOf(view, socket) || []);
}
