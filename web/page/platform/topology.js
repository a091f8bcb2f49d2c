// What hangs from each socket: its memory, and its devices behind their bridges.
import { el } from "page/dom.js";
import * as format from "page/format.js";
import { placesOf } from "page/platform/memory.js";
import { trackOf } from "page/platform/pcie.js";
import * as state from "page/state.js";
import { card } from "page/widgets/card.js";
import { term } from "page/widgets/term.js";

/** @import { Content } from "page/dom.js" */
/** @import { Json } from "page/data.js" */
/** @import { View } from "page/view.js" */

/**
 * @param {Content[]} parts
 * @returns {Content}
 */
function details(...parts) {
  return parts.filter(Boolean).map((part) => el("span", "quiet", part));
}

/** @param {Json} device */
function linkOf({ link }) {
  if (!link?.gen) return false;
  const differs = link.max_gen && link.max_width && (link.max_gen !== link.gen || link.max_width !== link.width);
  return el("span", "badge", term("PCIe link", `Gen${link.gen} x${link.width}`), differs ? ` of Gen${link.max_gen} x${link.max_width}` : "");
}

/**
 * @param {View} view
 * @param {Json} device
 * @param {Json[]} all
 * @returns {HTMLElement}
 */
function branch(view, device, all) {
  const below = all.filter(({ parent }) => parent === device.address);
  const isBridge = !["nic", "device"].includes(device.kind);
  const { inbound_write_bytes_per_s: written, inbound_read_bytes_per_s: read } = view.inRange(trackOf(device), device);
  const name = "counted_at" in device ? el("a", { href: state.link({ device: trackOf(device), at: "pcie" }) }, device.label) : device.label;
  const about = isBridge
    ? [device.kind === "root port" ? term("root port") : device.kind, details(device.address)]
    : [
        el("b", "", name),
        details(device.label !== device.address && device.address, device.driver, device.speed_bits_per_s && format.scaled(device.speed_bits_per_s, "b/s")),
        linkOf(device),
        format.isKnown(written) && el("span", "flow", term("inbound write", "writes"), ` ${format.bandwidth(written)} · `, term("inbound read", "reads"), ` ${format.bandwidth(read)}`),
      ];
  return el("li", "", el("div", { class: "part", "data-address": device.address }, ...about), below.length > 0 && el("ul", "", below.map((each) => branch(view, each, all))));
}

/**
 * @param {View} view
 * @param {number | undefined} socket
 * @param {Json[]} devices
 */
function socketBox(view, socket, devices) {
  const place = placesOf(view).find((each) => each.socket === socket) ?? {};
  const peak = place.peak_bytes_per_s ?? place.theoretical_bytes_per_s;
  const tops = devices.filter((device) => device.socket === socket && !devices.some(({ address }) => address === device.parent));
  const memory =
    format.isKnown(place.total_bytes_per_s) &&
    el("li", "", el("div", "part", el("b", "", term("DRAM bandwidth", "DRAM")), el("span", "flow", format.bandwidth(place.total_bytes_per_s), peak ? ` of ${format.bandwidth(peak)}` : "")));
  return el(
    "div",
    { class: "socket", "data-socket": socket },
    el(
      "div",
      "part",
      el("b", "", socket === undefined ? "Socket not known" : `Socket ${socket}`),
      details(format.isKnown(place.ghz) && format.inUnit(place.ghz, "GHz")),
      format.isKnown(place.upi_bytes_per_s) && el("span", "flow", term("UPI"), ` ${format.bandwidth(place.upi_bytes_per_s)}`),
    ),
    el("ul", "", memory, tops.map((device) => branch(view, device, devices))),
  );
}

/** @param {View} view */
export function topologyCard(view) {
  const { machine, memory, pcie = [] } = view.report;
  /** @type {Json[]} */
  const devices = pcie.filter((/** @type {Json} */ device) => device.kind);
  const sockets = [...new Set([...(memory?.sockets ?? []), ...devices].map(({ socket }) => socket))].sort((a, b) => (a ?? Infinity) - (b ?? Infinity));
  const dimms = memory?.dimms && `${format.counted(memory.dimms.count, "DIMM")} on ${format.counted(memory.dimms.channels, "channel")}`;
  const note = [machine?.cpu_model, machine?.online_cpus && `CPUs ${machine.online_cpus}`, dimms].filter(Boolean).join(" · ");
  return sockets.length > 0 && card({ id: "topology", title: "Topology", note }, el("div", "sockets", sockets.map((socket) => socketBox(view, socket, devices))));
}
