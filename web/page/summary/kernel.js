// The Summary's cards on NICs and on the kernel's receive path.
import { el } from "page/dom.js";
import * as format from "page/format.js";
import * as column from "page/summary/columns.js";
import { batchChart } from "page/summary/dpdk.js";
import { card, wholeRun } from "page/widgets/card.js";
import { histogram } from "page/widgets/histogram.js";
import { unlessTimed } from "page/widgets/over_time.js";
import { table } from "page/widgets/table.js";
import { maybeTerm, term } from "page/widgets/term.js";

/** @import { Json } from "page/data.js" */
/** @import { View } from "page/view.js" */

/** @param {View} view */
function nicsCard(view) {
  // A virtual DPDK port has no track, and nothing to add to its row among the ports.
  const nics = (view.report.nics ?? []).filter((/** @type {Json} */ nic) => view.data.tracks.has(`nics/${nic.name}`));
  const rows = column.rowsOf(view, "nics", nics, "name");
  const columns = [
    { ...column.text("name", "NIC"), show: (/** @type {string} */ name, /** @type {Json} */ nic) => [name, " ", el("small", "quiet", nic.driver)] },
    column.pps("offered_pps", "offered", "offered"),
    column.loss(column.pps("port_drop_pps", "port drops", "port drops")),
    column.loss(column.pps("ring_drop_pps", "ring drops", "ring drops")),
    column.loss(column.pps("merged_drop_pps", "drops", "merged drops")),
    column.pps("delivered_pps", "delivered", "delivered"),
    column.pps("sent_pps", "sent", "sent"),
    column.loss(column.pps("tx_full_pps", "Tx full", "Tx ring full")),
    column.percent("rx_wire_pct", "of line rate", "wire utilisation"),
    column.unfiltered(view, column.percent("pcie_write_stall_pct", "PCIe stalls", "outbound_pci_stalled_wr")),
  ];
  const hasRates = rows.some((nic) => format.isKnown(nic.delivered_pps ?? nic.offered_pps ?? nic.sent_pps));
  return hasRates && card({ id: "nics", title: "NICs" }, table({ id: "nics", rows, columns }));
}

/** @param {View} view */
function receiveCard(view) {
  const { napi } = view.report;
  if (!napi) return false;
  const rows = column.rowsOf(view, "napi.cpus", napi.cpus, "cpu").filter((cpu) => cpu.serves_queue);
  const outcomes = /** @type {Json[]} */ (napi.nics).flatMap((nic, at) => column.rowsOf(view, `napi.nics/${at}/xdp_outcomes`, nic.xdp_outcomes).map((outcome) => ({ nic: nic.name, ...outcome })));
  const columns = [
    { ...column.text("cpu", "CPU"), show: (/** @type {number} */ cpu) => `CPU ${cpu}` },
    column.unfiltered(view, { ...column.text("state", "state"), term: "saturated" }),
    column.pps("rx_pps", "received", "rx"),
    ...column.headroom(view),
    column.percent("softirq_pct", "softirq", "softirq time"),
    column.percent("idle_pct", "idle", "idle"),
    column.decimal("mean_batch", "mean batch", "batch"),
    column.time("ns_per_packet", "a packet", "a packet"),
  ];
  const xdp = [column.text("nic", "NIC"), { ...column.text("kind", "XDP"), term: "XDP" }, column.text("code", "outcome"), column.pps("pps", "rate")];
  return (
    (rows.length > 0 || napi.batches || outcomes.length > 0) &&
    card(
      { id: "receive", title: term("NAPI", "The kernel's receive path"), note: !view.data.tracks.get(`napi.cpus/${rows[0]?.cpu}`)?.series.length && unlessTimed(view, "napi") },
      rows.length > 0 && table({ id: "receive", rows, columns }),
      el(
        "div",
        "charts",
        napi.batches && el("figure", "", el("figcaption", "", term("batch", "Packets in each poll"), " ", wholeRun(view)), histogram({ ...batchChart(napi.batches), heightPx: 64 })),
        outcomes.length > 0 && table({ id: "xdp", rows: outcomes, columns: xdp }),
      ),
    )
  );
}

/** @param {View} view */
function socketsCard(view) {
  const rows = column.rowsOf(view, "af_xdp", view.report.af_xdp);
  const columns = [
    column.text("socket", "socket", ({ nic, queue }) => (queue === undefined ? nic : `${nic} queue ${queue}`)),
    column.text("owner", "owner"),
    column.text("pid", "pid"),
    { ...column.text("mode", "mode"), term: "copy mode" },
    column.loss(column.count("rx_ring_full", "Rx full", "Rx full")),
    column.loss(column.count("fill_ring_empty", "fill empty", "fill empty")),
    column.loss(column.count("dropped", "dropped", "dropped")),
  ];
  return rows.length > 0 && card({ id: "af-xdp", title: term("AF_XDP", "AF_XDP sockets") }, table({ id: "af-xdp", rows, columns }));
}

/** @param {View} view */
export function squeezeCard(view) {
  const { squeeze } = view.report;
  if (!squeeze) return false;
  const columns = [
    column.text("core", "core", ({ tid, cpu }) => (tid ? view.threadName(tid) : `CPU ${cpu}`)),
    { ...column.text("experiment", "experiment"), show: (/** @type {string} */ name) => maybeTerm(name) },
    column.text("outcome", "outcome"),
    column.count("useful_trials", "trials", "trial"),
    column.time("spin_ns", "held for", "hold"),
    column.time("delay_ns", "delay", "delay"),
    column.columnOf(({ low, best, high }) => [el("small", "quiet", `${format.fixed(low)} to ${format.fixed(high)}`), " ", format.fixed(best)])("following", "following", "following"),
    column.pps("rx_pps", "received", "rx"),
    ...column.headroom(view).map((each) => ({ ...each, extra: undefined })),
  ];
  const rows = [...(squeeze.threads ?? []), ...(squeeze.cpus ?? [])];
  return card({ id: "squeeze", title: term("squeeze", "The experiment"), note: wholeRun(view) }, table({ id: "squeeze", rows, columns }));
}

/** @param {View} view */
export function kernelCards(view) {
  return [nicsCard, receiveCard, socketsCard].map((draw) => draw(view));
}
