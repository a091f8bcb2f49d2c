/* The figures that two runs are compared by. */
#pragma once

#include <stdbool.h>

/* In the order in which they are shown, and in which a change leads the conclusion. */
enum measure {
	MEASURE_RX_PPS,
	MEASURE_PEAK_RATE,
	MEASURE_COST,
	MEASURE_LOST_PCT,
	MEASURE_REFUSED_PCT,
	MEASURE_LOST_PPS,
	MEASURE_OFFERED_PPS,
	MEASURE_PORT_DROP_PPS,
	MEASURE_RING_DROP_PPS,
	MEASURE_TX_PPS,
	MEASURE_FRAME_BYTES,
	MEASURE_CAPACITY,
	MEASURE_LOAD,
	MEASURE_BATCH,
	MEASURE_STALLED,
	MEASURE_CORES_RATE,

	MEASURE_P50,
	MEASURE_MEAN,
	MEASURE_P99,
	MEASURE_P999,
	MEASURE_CALLS,
	MEASURE_THRESHOLD,
	MEASURE_SLOW_CALLS,

	MEASURE_RUN_TIME,
	MEASURE_CPU_TIME,
	MEASURE_CPUS,
	MEASURE_IDLE,
	MEASURE_IPC,
	MEASURE_GHZ,
	MEASURE_CYCLES_PER_PACKET,
	MEASURE_INSTRUCTIONS_PER_PACKET,
	MEASURE_LLC_MISSES,
	MEASURE_BRANCH_MISSES,
	MEASURE_TOPDOWN,

	MEASURE_DRAM_READ,
	MEASURE_DRAM_WRITE,
	MEASURE_DRAM_TOTAL,
	MEASURE_UPI,
	MEASURE_PCIE_WRITE,
	MEASURE_PCIE_READ,
	MEASURE_PCIE_LINK,
	MEASURE_PCIE_MODEL,
	MEASURE_DDIO_MISSES,
	MEASURES
};

enum measure_unit {
	UNIT_PLAIN,
	UNIT_PCT, /* changes are in points; those of all others are in percent */
	UNIT_NS,
	UNIT_PPS,
	UNIT_PER_S,
	UNIT_BYTES_PER_S,
};

enum goal {
	GOAL_LESS = -1,
	GOAL_NONE,
	GOAL_MORE,
};

struct measure_type {
	const char *id; /* in the JSON, and for --fail-on */
	const char *label;
	const char *section;
	enum measure_unit unit;
	enum goal goal;
	double least; /* the smallest change that counts, however steady the runs */
	bool decides; /* whether the whole is better or worse */
};

extern const struct measure_type measure_types[MEASURES];
