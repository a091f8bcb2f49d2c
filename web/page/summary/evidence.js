// Where to look for the figures behind a finding.

/** @import { Json } from "page/data.js" */

/**
 * Cards by the start or a part of a finding's id. The first that the page has is linked.
 * @type {[RegExp, string[]][]}
 */
const BY_ID = [
  [/^limited-in-phase/, ["phases"]],
  [/slow-calls|^never-called/, ["calls"]],
  [/^(stage-|ring-not-drained|ring-full-at|first-stage)/, ["rings"]],
  [/^(mempool-|mbufs-)/, ["pools"]],
  [/gaps|^poller-stalls/, ["gaps", "pollers"]],
  [/^(packet-drops|mbuf-failures)/, ["ports", "nics"]],
  [/^tx-/, ["tx-queues", "nics"]],
  [/^(queue-imbalance|move-queue)/, ["queues", "receive", "nics"]],
  [/^(poller-preempted|poller-sleeps|unobserved-thread|waiting-for-cpu|brief-tasks|cpu-quota)/, ["threads"]],
  [/^(poller-|keeping-up|little-headroom|spin-)/, ["pollers", "receive"]],
  [/^(capacity-measured|squeeze-|rate-follows|not-this-cpu|cpu-cleared)/, ["squeeze"]],
  [/^(fill-ring|rx-ring-full|af-xdp)/, ["af-xdp"]],
  [/^(receive-cpu|napi-|xdp-|generic-xdp)/, ["receive", "nics"]],
  [/sharing$|cache-line$/, ["cache-lines"]],
  [/^(top-down|low-coverage|memory-latency|memory-stalls|frequency-)/, ["top-down", "dram"]],
  [/^(memory-|cross-socket)/, ["dram", "top-down"]],
  [/^(pcie-|ddio-|iotlb-|iommu-|mmio-|slot-|small-mps|link-downgraded|link-below)/, ["pcie", "nics"]],
  [/^(mostly-blocked|waiting-for-work|pooled-waits)/, ["waits", "threads"]],
  [/^(cpu-|cpus-|partial-profile|lost-samples|truncated-stacks)/, ["functions", "top-down", "threads"]],
  [/^(too-little-data|loss-not-visible)/, ["not-measured"]],
  [/^(io-path|link-|nic-|allowance-|allocation-|damaged-|r[a-z-]*-loss|unexplained-loss|ring-overflows|software-|rx-ring-)/, ["nics"]],
];

/**
 * @param {Json} finding
 * @param {HTMLElement[]} cards
 */
export function cardFor(finding, cards) {
  const ids = BY_ID.find(([pattern]) => pattern.test(finding.id))?.[1] ?? [];
  return ids.flatMap((id) => cards.find((card) => card.id === id) ?? [])[0];
}
