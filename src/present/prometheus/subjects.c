#include "present/prometheus/subjects.h"

#define BUSIEST 10

/* clang-format off */
#define HEADROOM \
	{ "load_ratio", "load_pct.best", "Share of its capacity in use" }, \
	{ "load_low_ratio", "load_pct.low", "The least that the load may be" }, \
	{ "load_high_ratio", "load_pct.high", "The most that the load may be" }, \
	{ "capacity_packets_per_second", "capacity_pps.best", \
	  "What it could take of this traffic" }, \
	{ "capacity_low_packets_per_second", "capacity_pps.low", \
	  "The least that the capacity may be" }, \
	{ "capacity_high_packets_per_second", "capacity_pps.high", \
	  "The most that the capacity may be" }

#define POLLS \
	{ "received_packets_total", "rx_packets", "Packets that its polls returned" }, \
	{ "received_packets_per_second", "rx_pps", "The same, as the verdict saw it" }, \
	{ "polls_total", "polls", "Polls" }, \
	{ "empty_polls_total", "empty_polls", "Polls that returned nothing" }, \
	{ "full_polls_ratio", "full_pct", "Share of polls that returned all they could" }, \
	{ "batch_packets", "mean_batch", "Packets in the mean batch" }

#define STALLS \
	{ "spin_ratio", "spin_pct", "Share of polls that were empty" }, \
	{ "stalls_total", "stalls", "Long gaps between polls" }, \
	{ "stalled_seconds_total", "stall_ns", "Time lost in them" }, \
	{ "longest_stall_seconds", "stall_max_ns", "The longest of them" }

static const struct metric_row run[] = {
	{ "window_seconds", "duration_s", "The time that gauges and the verdict cover" },
	{ "start_time_seconds", "unix_time_s", "When counting began, since 1970" },
	{ 0 },
};

static const struct metric_row build[] = {
	{ "build_info", NULL, "The version of whystall" },
	{ 0 },
};

static const struct metric_row findings[] = {
	{ "finding", NULL, "1 while the finding holds" },
	{ 0 },
};

static const struct metric_row unavailable[] = {
	{ "unmeasured", NULL, "1 for each thing that cannot be measured" },
	{ 0 },
};

static const struct metric_row overhead[] = {
	{ "overhead_ratio", "estimated_pct",
	  "Estimated share of its speed that the target loses" },
	{ 0 },
};

static const struct metric_row programs[] = {
	{ "info", NULL, "A DPDK program that is watched" },
	{ 0 },
};

static const struct metric_row pollers[] = {
	HEADROOM,
	POLLS,
	STALLS,
	{ "busy_ratio", "busy_pct", "Share of its cycles spent on packets" },
	{ 0 },
};

static const struct metric_row rx_queues[] = {
	POLLS,
	STALLS,
	{ "backlog_ratio", "backlog_pct", "Share of the time with packets left waiting" },
	{ 0 },
};

static const struct metric_row tx_queues[] = {
	{ "offered_packets_total", "offered_packets", "Packets given to the driver" },
	{ "accepted_packets_total", "accepted_packets", "Packets that it took" },
	{ 0 },
};

static const struct metric_row ports[] = {
	{ "received_packets_total", "rx_packets", "Packets received, by the driver's count" },
	{ "received_packets_per_second", "rx_pps", "The same, as the verdict saw it" },
	{ "received_bytes_total", "rx_bytes", "Bytes received" },
	{ "sent_packets_total", "tx_packets", "Packets sent" },
	{ "sent_packets_per_second", "tx_pps", "The same, as the verdict saw it" },
	{ "sent_bytes_total", "tx_bytes", "Bytes sent" },
	{ "missed_packets_total", "missed_packets",
	  "Packets dropped at the port or the Rx ring" },
	{ "receive_errors_total", "rx_errors", "Packets received in error" },
	{ "send_errors_total", "tx_errors", "Packets that failed to be sent" },
	{ "mbuf_failures_total", "mbuf_failures", "Times that the driver got no mbuf" },
	{ 0 },
};

static const struct metric_row rings[] = {
	{ "capacity_objects", "capacity", "What the ring can hold" },
	{ "used_ratio", "mean_used_pct", "How full it was on average" },
	{ "most_used_ratio", "max_used_pct", "How full it was at most" },
	{ "backed_up_ratio", "backed_up_pct", "Share of the time that it was backed up" },
	{ "enqueued_objects_per_second", "enqueued_per_s", "Objects put in" },
	{ "dequeued_objects_per_second", "dequeued_per_s", "Objects taken out" },
	{ 0 },
};

static const struct metric_row mempools[] = {
	{ "size_objects", "size", "All the pool's objects" },
	{ "free_objects", "free_last", "Those that are free, caches included" },
	{ "least_free_objects", "free_min", "The fewest that were free" },
	{ "exhausted_ratio", "exhausted_pct", "Share of the time that it had run out" },
	{ 0 },
};

static const struct metric_row nics[] = {
	{ "offered_packets_total", "packets.offered", "Packets that arrived at the port" },
	{ "port_dropped_packets_total", "packets.port_drops",
	  "Packets dropped in the NIC's buffer" },
	{ "ring_dropped_packets_total", "packets.ring_drops",
	  "Packets dropped for a full Rx ring" },
	{ "merged_dropped_packets_total", "packets.merged_drops",
	  "Either, where the driver does not tell which" },
	{ "delivered_packets_total", "packets.delivered", "Packets that reached software" },
	{ "sent_packets_total", "packets.sent", "Packets sent" },
	{ "tx_full_packets_total", "packets.tx_full", "Packets that found a Tx ring full" },
	{ "errors_per_second", "error_pps", "Packets received in error" },
	{ "over_allowance_packets_per_second", "over_allowance_pps",
	  "Packets over a cloud's quota" },
	{ "allocation_failures_per_second", "alloc_failures_per_s",
	  "Times that the driver got no buffer" },
	{ "pauses_sent_per_second", "pauses_sent_per_s", "Pause frames sent" },
	{ "pauses_received_per_second", "pauses_received_per_s", "Pause frames received" },
	{ "xdp_dropped_packets_per_second", "xdp_drop_pps", "Packets that XDP dropped" },
	{ "xdp_sent_packets_per_second", "xdp_tx_pps", "Packets that XDP sent back" },
	{ "xdp_redirected_packets_per_second", "xdp_redirect_pps",
	  "Packets that XDP redirected" },
	{ "receive_wire_bytes_per_second", "rx_wire_bits_per_s",
	  "Received, with Ethernet's framing" },
	{ "send_wire_bytes_per_second", "tx_wire_bits_per_s", "Sent, with Ethernet's framing" },
	{ "receive_wire_ratio", "rx_wire_pct", "Share of the link's speed received" },
	{ "send_wire_ratio", "tx_wire_pct", "Share of the link's speed sent" },
	{ "pcie_write_stall_ratio", "pcie_write_stall_pct",
	  "Share of the time that its writes waited for PCIe" },
	{ "pcie_read_stall_ratio", "pcie_read_stall_pct",
	  "Share of the time that its reads waited for PCIe" },
	{ 0 },
};

static const struct metric_row nic_queues[] = {
	{ "delivered_packets_total", "packets", "Packets that reached software" },
	{ 0 },
};

static const struct metric_row napi_cpus[] = {
	HEADROOM,
	POLLS,
	{ "packet_cost_seconds", "ns_per_packet", "Time in polls for each packet" },
	{ "idle_ratio", "idle_pct", "Share of the CPU's time that it was idle" },
	{ "softirq_ratio", "softirq_pct", "Share of it in softirqs" },
	{ "irq_ratio", "irq_pct", "Share of it in interrupts" },
	{ "squeezes_per_second", "squeezes_per_s", "Softirqs that ran out of budget" },
	{ 0 },
};

static const struct metric_row napi_queues[] = {
	POLLS,
	{ 0 },
};

static const struct metric_row xdp_outcomes[] = {
	{ "packets_total", "packets", "Packets, by what XDP did with them" },
	{ 0 },
};

static const struct metric_row xdp_sockets[] = {
	{ "dropped_packets_total", "dropped", "Packets that the socket dropped" },
	{ "rx_ring_full_total", "rx_ring_full", "Times that its Rx ring was full" },
	{ "fill_ring_empty_total", "fill_ring_empty", "Times that its fill ring was empty" },
	{ "invalid_descriptors_total", "invalid_descriptors", "Descriptors that were refused" },
	{ 0 },
};

static const struct metric_row cpu[] = {
	{ "instructions_per_cycle", "ipc", "IPC" },
	{ "frequency_hertz", "ghz", "Cycles a second while running" },
	{ "cycles_per_packet", "cycles_per_packet", "Cycles for each packet" },
	{ "instructions_per_packet", "instructions_per_packet", "Instructions for each packet" },
	{ "llc_miss_ratio", "llc_miss_pct", "Share of last-level cache references that missed" },
	{ "branch_miss_ratio", "branch_miss_pct", "Share of branches that were mispredicted" },
	{ 0 },
};

static const struct metric_row topdown[] = {
	{ "topdown_ratio", "share_pct", "Share of pipeline slots in this node of top-down" },
	{ 0 },
};

static const struct metric_row quotas[] = {
	{ "cpus", "quota_cpus", "The cgroup's quota" },
	{ "periods_total", "periods", "Periods of the quota" },
	{ "throttled_periods_total", "throttled_periods", "Those in which it ran out" },
	{ "throttled_seconds_total", "throttled_ns", "Time held back, summed over CPUs" },
	{ 0 },
};

static const struct metric_row pcie[] = {
	{ "inbound_write_bytes_per_second", "inbound_write_bytes_per_s", "DMA into memory" },
	{ "inbound_read_bytes_per_second", "inbound_read_bytes_per_s", "DMA out of memory" },
	{ "outbound_write_bytes_per_second", "outbound_write_bytes_per_s",
	  "CPUs' writes to the device" },
	{ "outbound_read_bytes_per_second", "outbound_read_bytes_per_s",
	  "CPUs' reads of the device" },
	{ "utilisation_ratio", "utilisation_pct",
	  "Share of the link in use, in its busier direction" },
	{ "iotlb_miss_ratio", "iotlb_miss_pct", "Share of the IOMMU's look-ups that missed" },
	{ 0 },
};

static const struct metric_row pcie_model[] = {
	{ "upstream_ratio", "upstream_usable_pct",
	  "Modelled share of the link in use, towards memory" },
	{ "downstream_ratio", "downstream_usable_pct", "The same, towards the NIC" },
	{ "ceiling_packets_per_second", "usable_ceiling_pps",
	  "What the link could carry of this traffic" },
	{ 0 },
};

static const struct metric_row io_sockets[] = {
	{ "ddio_write_miss_ratio", "ddio_write_miss_pct",
	  "Share of DMA writes that missed the cache" },
	{ "ddio_read_miss_ratio", "ddio_read_miss_pct",
	  "Share of DMA reads that missed the cache" },
	{ "write_latency_seconds", "inbound_write_latency_ns", "Of a DMA write" },
	{ "read_latency_seconds", "inbound_read_latency_ns", "Of a DMA read" },
	{ 0 },
};

static const struct metric_row memory[] = {
	{ "read_bytes_per_second", "read_bytes_per_s", "Read from DRAM" },
	{ "write_bytes_per_second", "write_bytes_per_s", "Written to DRAM" },
	{ "dram_ratio", "dram_pct", "Share of DRAM's peak in use" },
	{ "upi_bytes_per_second", "upi_bytes_per_s", "Traffic between sockets" },
	{ "upi_ratio", "upi_pct", "Share of the links between sockets in use" },
	{ 0 },
};

static const struct metric_row threads[] = {
	{ "running_cpus", "cpu_pct", "CPUs' worth of time that the threads of this name ran" },
	{ "runnable_cpus", "runnable_pct", "Likewise, that they waited for a CPU" },
	{ "voluntary_switches_total", "voluntary_switches", "Times that they slept" },
	{ "involuntary_switches_total", "involuntary_switches",
	  "Times that they were preempted" },
	{ "migrations_total", "migrations", "Times that they changed CPU" },
	{ 0 },
};

static const struct metric_row profile[] = {
	{ "samples_total", "samples", "Samples taken" },
	{ "lost_samples_total", "lost_samples", "Samples lost" },
	{ 0 },
};

static const struct metric_row functions[] = {
	{ "self_ratio", "self_pct", "Share of samples in the function's own code" },
	{ "inclusive_ratio", "total_pct", "Share of samples in it or in what it called" },
	{ 0 },
};

#define KEY(key) { key, key }

const struct metric_subject metric_subjects[] = {
	{ "", "run", build, .labels = { KEY("version") } },
	{ "", "run", run, .most = 1 },
	{ "", "findings", findings, .labels = { KEY("id"), KEY("severity") } },
	{ "", "unavailable", unavailable, .labels = { KEY("what") } },
	{ "", "overhead", overhead, .most = 1 },

	{ "dpdk_", "dpdk.programs", programs,
	  .labels = { KEY("pid"), KEY("version"), KEY("role"), KEY("file_prefix") } },
	{ "dpdk_poller_", "dpdk.threads", pollers, .labels = { KEY("tid"), { "thread", "name" } } },
	{ "dpdk_queue_", "dpdk.queues", rx_queues,
	  .labels = { KEY("pid"), KEY("port"), KEY("queue"), KEY("tid") } },
	{ "dpdk_event_port_", "dpdk.event_ports", rx_queues,
	  .labels = { KEY("pid"), KEY("device"), KEY("port"), KEY("tid") } },
	{ "dpdk_tx_queue_", "dpdk.tx_queues", tx_queues,
	  .labels = { KEY("pid"), KEY("port"), KEY("queue"), KEY("tid") } },
	{ "dpdk_port_", "dpdk.ports", ports,
	  .labels = { KEY("pid"), KEY("port"), { "device", "name" } } },
	{ "dpdk_ring_", "dpdk.rings", rings, .labels = { KEY("pid"), { "ring", "name" } } },
	{ "dpdk_mempool_", "dpdk.mempools", mempools,
	  .labels = { KEY("pid"), { "mempool", "name" } } },

	{ "nic_", "nics", nics, .labels = { { "nic", "name" }, KEY("pid") } },
	{ "nic_queue_", "nics.queues", nic_queues,
	  .labels = { { "nic", "../name" }, { "pid", "../pid" }, KEY("queue") } },
	{ "napi_cpu_", "napi.cpus", napi_cpus, .labels = { KEY("cpu") } },
	{ "napi_queue_", "napi.nics.queues", napi_queues,
	  .labels = { { "nic", "../name" }, KEY("queue"), KEY("cpu") } },
	{ "xdp_", "napi.nics.xdp_outcomes", xdp_outcomes,
	  .labels = { { "nic", "../name" }, KEY("kind"), KEY("code") } },
	{ "af_xdp_", "af_xdp", xdp_sockets, .labels = { KEY("nic"), KEY("queue") }, .adds = true },

	{ "cpu_", "cpu", cpu, .most = 1 },
	{ "cpu_", "cpu.tree", topdown, .labels = { { "node", "name" }, KEY("level") } },
	{ "quota_", "cpu_quotas", quotas, .labels = { KEY("cgroup") } },
	{ "pcie_", "pcie", pcie, .labels = { KEY("address"), { "device", "label" } } },
	{ "pcie_model_", "pcie_load", pcie_model, .labels = { KEY("nic") } },
	{ "io_", "io_sockets", io_sockets, .labels = { KEY("socket") } },
	{ "memory_", "memory", memory, .most = 1 },
	{ "memory_socket_", "memory.sockets", memory, .labels = { KEY("socket") } },

	/* By name, since ids would make new series for as long as threads come and go. */
	{ "thread_", "threads", threads, .labels = { { "thread", "name" } }, BUSIEST, .adds = true },
	{ "profile_", "profile", profile, .most = 1 },
	{ "function_", "profile.functions", functions,
	  .labels = { { "function", "name" }, KEY("module") }, BUSIEST },
	{ 0 },
};
/* clang-format on */
