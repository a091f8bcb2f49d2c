// The Platform tab's cards on sockets: DRAM against its peak, the links between them, and frequency.
import { el } from "page/dom.js";
import * as format from "page/format.js";
import { card, stats, wholeRun } from "page/widgets/card.js";
import { overTime, unlessTimed } from "page/widgets/over_time.js";
import { term } from "page/widgets/term.js";

/** @import { Json } from "page/data.js" */
/** @import { View } from "page/view.js" */

/**
 * Each socket with the range's figures, or else the machine. A lone socket has the machine's track.
 * @param {View} view
 * @returns {Json[]}
 */
export function placesOf(view) {
  const { memory } = view.report;
  /** @type {Json[]} */
  const sockets = memory?.sockets ?? [];
  if (sockets.length < 2) return memory ? [{ ...view.inRange("memory", memory), socket: sockets[0]?.socket, track: "memory", label: "machine" }] : [];
  return sockets.map((socket) => {
    const track = `memory.sockets/${socket.socket}`;
    return { ...view.inRange(track, socket), track, label: `socket ${socket.socket}` };
  });
}

/** @param {Json} place */
function peakOf(place) {
  const name = "peak_bytes_per_s" in place ? "measured peak" : "theoretical peak";
  return { name, value: place.peak_bytes_per_s ?? place.theoretical_bytes_per_s };
}

/**
 * @param {View} view
 * @param {Json} place
 */
function dramChart(view, place) {
  const { name, value } = peakOf(place);
  return overTime(view, {
    title: `DRAM of ${place.label}`,
    caption: place.track === "memory" ? "" : `Socket ${place.socket}`,
    lines: ["total", "read", "write"].map((way) => ({ track: place.track, key: `${way}_bytes_per_s` })),
    rules: value ? [{ y: value, label: `${name}, ${format.bandwidth(value)}` }] : [],
  });
}

/** @param {View} view */
export function dramCard(view) {
  if (!view.report.memory) return false;
  const memory = view.inRange("memory", view.report.memory);
  if (![memory.total_bytes_per_s, view.report.memory.read_bytes_per_s].some(format.isKnown)) return false;
  const peak = peakOf(memory);
  const places = placesOf(view);
  return card(
    { id: "dram", title: term("DRAM bandwidth", "DRAM"), note: [memory.estimated_from && `estimated from ${memory.estimated_from} `, unlessTimed(view, "memory")], isHalf: places.length < 2 },
    stats([
      { label: "total", term: "DRAM bandwidth", value: format.bandwidth(memory.total_bytes_per_s) },
      { label: "read", term: "DRAM bandwidth", value: format.bandwidth(memory.read_bytes_per_s) },
      { label: "written", term: "DRAM bandwidth", value: format.bandwidth(memory.write_bytes_per_s) },
      { label: peak.name, term: peak.name, value: format.bandwidth(peak.value) },
      { label: "of peak", term: peak.name, value: format.percent(memory.dram_pct) },
    ]),
    el("div", "chart-row", places.map((place) => dramChart(view, place))),
    !peak.value && el("p", "quiet footnote", "The peak is not known. ", el("span", "code", "whystall record --peak"), " measures it first."),
  );
}

/** @param {View} view */
export function upiCard(view) {
  const { memory } = view.report;
  if (!format.isKnown(memory?.upi_bytes_per_s)) return false;
  return card(
    { id: "upi", title: term("UPI"), note: "between sockets", isHalf: true },
    stats([
      { label: "sent", term: "UPI", value: format.bandwidth(view.inRange("memory", memory).upi_bytes_per_s) },
      { label: "of capacity", term: "UPI", value: format.percent(memory.upi_pct), note: wholeRun(view) },
      { label: "memory on another node", term: "NUMA node", value: format.percent(memory.remote_pct), note: wholeRun(view) },
    ]),
    overTime(view, { title: "Sent to other sockets", lines: placesOf(view).map(({ track, label }) => ({ track, label, key: "upi_bytes_per_s" })) }),
  );
}

/** @param {View} view */
export function frequencyCard(view) {
  const { cpu } = view.report;
  /** @type {Json[]} */
  const places = [...(cpu ? [{ ...view.inRange("cpu", cpu), track: "cpu", label: "the target's cores" }] : []), ...placesOf(view)];
  const figures = stats(places.map(({ track, label, ghz }) => ({ label, term: track === "cpu" ? "GHz" : "socket frequency", value: format.inUnit(ghz, "GHz") })));
  const lines = places.map(({ track, label }) => ({ track, label, key: "ghz" }));
  if (!figures) return false;
  return card({ id: "frequency", title: term("GHz", "Frequency"), isHalf: true }, figures, overTime(view, { title: "While running", lines }));
}
