/* The records of `whystall squeeze`. record.h has their rules. */
#pragma once

#include <stdint.h>

enum squeeze_flag {
	SQUEEZE_SEES_DROPS = 1 << 0,
	SQUEEZE_DROPS_STEADILY = 1 << 1, /* before any trial */
	SQUEEZE_STOPPED_BY_DROP = 1 << 2,
	SQUEEZE_STOPPED_BLIND = 1 << 3, /* drops could no longer be read */
};

/* Description, put again when it stops early. */
struct squeeze_record {
	uint64_t pid; /* of a DPDK program, or 0 for a NIC's NAPI polls */
	const char *nic;
	uint64_t budget_ns;
	uint64_t most_packets; /* that a trial may leave waiting in a queue */
	uint64_t ring_packets; /* 0 if unknown */
	uint64_t flags;
	double lost_pps; /* before they reached software, and before any trial */
};

enum experiment {
	EXPERIMENT_NONE = 0, /* there is too little traffic for one */
	EXPERIMENT_HOLD = 1,
	EXPERIMENT_DELAY = 2,
};

/* Description, keyed by place: a polling thread, or a CPU that runs the NIC's NAPI polls. */
struct squeeze_lane_record {
	uint64_t place; /* its id or number */
	uint64_t experiment;
	double baseline_pps;
	uint64_t needed_ns; /* the least budget for an experiment; 0 with no traffic */
};

/* The span runs from the lane's last trial. A time of 0 was not measured. */
struct squeeze_trial_record {
	uint64_t place;
	uint64_t span_packets;
	uint64_t spun_ns;
	uint64_t plain_packets; /* a hold's drain, or the slice with no delay */
	uint64_t plain_ns;
	uint64_t delayed_packets;
	uint64_t delayed_ns;
};
