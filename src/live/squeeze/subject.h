/* What can be squeezed: a DPDK program or a NIC's NAPI polls, behind one interface. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/array.h"
#include "base/error.h"
#include "probe/trial.h"

/* A polling thread, or a CPU. The counts are those since the last reading. */
struct lane {
	struct trial *trial; /* shared with the target, so untrusted; NULL if it is not in use */
	uint64_t place;
	uint64_t packets;

	/* Of its busiest queue. */
	uint32_t lead_queue;
	uint64_t lead_packets;
	uint64_t lead_polls;
	uint64_t lead_full_polls;
};

struct queue_counts {
	uint64_t packets, polls, full_polls;
};

/* Since counting began. */
struct drops {
	uint64_t upstream; /* never reached software */
	uint64_t other;
};

struct subject {
	ARRAY(struct lane) lanes; /* a lane keeps its index */
	uint64_t ring_packets;	  /* the smallest; 0 if unknown */
	bool can_hold;
	bool sees_drops;
	pid_t stopped_tid; /* to load the probe, if it was not there */
	uint64_t stopped_ns;

	void (*read_lanes)(struct subject *subject);
	bool (*read_drops)(struct subject *subject, struct drops *drops);
	uint64_t (*read_ticks)(void); /* the trials' clock */
	/* Settles the ring and the drops, once the lanes have been seen. */
	void (*get_ready)(struct subject *subject);
	/* Says why it has no lane to squeeze. */
	int (*refuse_idle)(struct subject *subject, struct error *err);
	void (*close)(struct subject *subject);
};

/* Each sets *out even if it fails, to be closed. */
int subject_open_dpdk(struct subject **out, pid_t pid, struct error *err);
int subject_open_nic(struct subject **out, const char *label, struct error *err);

/* What a count has grown by. It may have been reset, or overwritten. */
static inline uint64_t subject_growth(uint64_t *before, uint64_t now)
{
	uint64_t grown = now > *before ? now - *before : 0;

	*before = now;
	return grown;
}
