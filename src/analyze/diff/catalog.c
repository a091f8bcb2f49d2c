#include "analyze/diff/catalog.h"

/* Two starts of one program differ this much by where their memory lies, which no run shows. */
#define SLIGHT_PCT 2.5
#define SLIGHT_POINTS 2
#define SLIGHT_LOSS_POINTS 0.01
#define MEDIAN_PCT 5 /* more than one bucket of the histogram */
#define TAIL_PCT 10
#define COUNT_PCT 25

#define PACKETS "Packets"
#define CALLS "Calls"
#define CPU "CPU"
#define BANDWIDTH "Bandwidth"

/* clang-format off */
const struct measure_type measure_types[MEASURES] = {
	[MEASURE_RX_PPS] = { "rx_pps", "rate", PACKETS, UNIT_PPS, GOAL_MORE, SLIGHT_PCT, true },
	[MEASURE_PEAK_RATE] = { "peak_rate", "peak rate", PACKETS, UNIT_PLAIN, GOAL_MORE, SLIGHT_PCT, true },
	[MEASURE_COST] = { "cost_ns", "cost per packet", PACKETS, UNIT_NS, GOAL_LESS, SLIGHT_PCT, true },
	[MEASURE_LOST_PCT] = { "lost_pct", "loss", PACKETS, UNIT_PCT, GOAL_LESS, SLIGHT_LOSS_POINTS, true },
	[MEASURE_REFUSED_PCT] = { "refused_pct", "refused by Tx", PACKETS, UNIT_PCT, GOAL_LESS, SLIGHT_LOSS_POINTS, true },
	[MEASURE_LOST_PPS] = { "lost_pps", "lost", PACKETS, UNIT_PPS, GOAL_LESS, SLIGHT_PCT },
	[MEASURE_OFFERED_PPS] = { "offered_pps", "offered", PACKETS, UNIT_PPS, GOAL_NONE, SLIGHT_PCT },
	[MEASURE_PORT_DROP_PPS] = { "port_drop_pps", "port drops", PACKETS, UNIT_PPS, GOAL_LESS, SLIGHT_PCT },
	[MEASURE_RING_DROP_PPS] = { "ring_drop_pps", "ring drops", PACKETS, UNIT_PPS, GOAL_LESS, SLIGHT_PCT },
	[MEASURE_TX_PPS] = { "tx_pps", "sent", PACKETS, UNIT_PPS, GOAL_MORE, SLIGHT_PCT },
	[MEASURE_FRAME_BYTES] = { "rx_frame_bytes", "frame bytes", PACKETS, UNIT_PLAIN, GOAL_NONE, SLIGHT_PCT },
	[MEASURE_CAPACITY] = { "capacity_pps", "capacity", PACKETS, UNIT_PPS, GOAL_MORE, SLIGHT_PCT },
	[MEASURE_LOAD] = { "load_pct", "highest load", PACKETS, UNIT_PCT, GOAL_LESS, SLIGHT_POINTS },
	[MEASURE_BATCH] = { "mean_batch", "batch", PACKETS, UNIT_PLAIN, GOAL_NONE, SLIGHT_PCT },
	[MEASURE_STALLED] = { "stalled_pct", "stalled", PACKETS, UNIT_PCT, GOAL_LESS, SLIGHT_POINTS },
	[MEASURE_CORES_RATE] = { "rate", "rate", PACKETS, UNIT_PLAIN, GOAL_MORE, SLIGHT_PCT },

	[MEASURE_P50] = { "p50_ns", "p50", CALLS, UNIT_NS, GOAL_LESS, MEDIAN_PCT, true },
	[MEASURE_MEAN] = { "mean_ns", "mean", CALLS, UNIT_NS, GOAL_LESS, MEDIAN_PCT, true },
	[MEASURE_P99] = { "p99_ns", "p99", CALLS, UNIT_NS, GOAL_LESS, TAIL_PCT, true },
	[MEASURE_P999] = { "p999_ns", "p99.9", CALLS, UNIT_NS, GOAL_LESS, COUNT_PCT, true },
	[MEASURE_CALLS] = { "calls_per_s", "calls", CALLS, UNIT_PER_S, GOAL_MORE, SLIGHT_PCT },
	[MEASURE_THRESHOLD] = { "threshold_ns", "slow from", CALLS, UNIT_NS, GOAL_NONE, TAIL_PCT },
	[MEASURE_SLOW_CALLS] = { "slow_per_million", "slow in a million", CALLS, UNIT_PLAIN, GOAL_LESS, COUNT_PCT },

	[MEASURE_RUN_TIME] = { "run_time_ns", "run time", CPU, UNIT_NS, GOAL_LESS, SLIGHT_PCT, true },
	[MEASURE_CPU_TIME] = { "cpu_time_ns", "CPU time", CPU, UNIT_NS, GOAL_LESS, SLIGHT_PCT, true },
	[MEASURE_CPUS] = { "cpus", "CPUs in use", CPU, UNIT_PLAIN, GOAL_LESS, SLIGHT_PCT },
	[MEASURE_IDLE] = { "idle_pct", "idle, of the queues' CPUs", CPU, UNIT_PCT, GOAL_MORE, SLIGHT_POINTS },
	[MEASURE_IPC] = { "ipc", "IPC", CPU, UNIT_PLAIN, GOAL_MORE, SLIGHT_PCT },
	[MEASURE_GHZ] = { "ghz", "GHz", CPU, UNIT_PLAIN, GOAL_MORE, SLIGHT_PCT },
	[MEASURE_CYCLES_PER_PACKET] = { "cycles_per_packet", "cycles a packet", CPU, UNIT_PLAIN, GOAL_LESS, SLIGHT_PCT },
	[MEASURE_INSTRUCTIONS_PER_PACKET] = { "instructions_per_packet", "instructions a packet", CPU, UNIT_PLAIN, GOAL_LESS, SLIGHT_PCT },
	[MEASURE_LLC_MISSES] = { "llc_miss_pct", "LLC misses", CPU, UNIT_PCT, GOAL_LESS, SLIGHT_POINTS },
	[MEASURE_BRANCH_MISSES] = { "branch_miss_pct", "branch misses", CPU, UNIT_PCT, GOAL_LESS, SLIGHT_POINTS / 10.0 },
	[MEASURE_TOPDOWN] = { "topdown_pct", "top-down", CPU, UNIT_PCT, GOAL_LESS, SLIGHT_POINTS },

	[MEASURE_DRAM_READ] = { "read_bytes_per_s", "DRAM reads", BANDWIDTH, UNIT_BYTES_PER_S, GOAL_LESS, SLIGHT_PCT },
	[MEASURE_DRAM_WRITE] = { "write_bytes_per_s", "DRAM writes", BANDWIDTH, UNIT_BYTES_PER_S, GOAL_LESS, SLIGHT_PCT },
	[MEASURE_DRAM_TOTAL] = { "total_bytes_per_s", "DRAM in all", BANDWIDTH, UNIT_BYTES_PER_S, GOAL_LESS, SLIGHT_PCT },
	[MEASURE_UPI] = { "upi_bytes_per_s", "between sockets", BANDWIDTH, UNIT_BYTES_PER_S, GOAL_LESS, SLIGHT_PCT },
	[MEASURE_PCIE_WRITE] = { "inbound_write_bytes_per_s", "PCIe inbound writes", BANDWIDTH, UNIT_BYTES_PER_S, GOAL_LESS, SLIGHT_PCT },
	[MEASURE_PCIE_READ] = { "inbound_read_bytes_per_s", "PCIe inbound reads", BANDWIDTH, UNIT_BYTES_PER_S, GOAL_LESS, SLIGHT_PCT },
	[MEASURE_PCIE_LINK] = { "link_pct", "busiest PCIe link", BANDWIDTH, UNIT_PCT, GOAL_LESS, SLIGHT_POINTS },
	[MEASURE_PCIE_MODEL] = { "usable_pct", "PCIe link, by the model", BANDWIDTH, UNIT_PCT, GOAL_LESS, SLIGHT_POINTS },
	[MEASURE_DDIO_MISSES] = { "write_miss_pct", "DDIO write misses", BANDWIDTH, UNIT_PCT, GOAL_LESS, SLIGHT_POINTS },
};
/* clang-format on */
