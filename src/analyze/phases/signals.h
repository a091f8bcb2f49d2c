/* What the verdict rests on, summed over threads and queues at each tick, to find phases in. */
#pragma once

#include "analyze/analysis.h"
#include "analyze/nic_account.h"

/* Each is a rate a second. Those of time are in seconds, so 1 is all of it. */
enum gauge {
	/* Three counts of the same packets, the best first. */
	GAUGE_POLLED,
	GAUGE_XDP_PACKETS,
	GAUGE_PORT_PACKETS,
	GAUGE_LOST,
	GAUGE_COARSELY_LOST, /* by counters that are read less often than every step */
	GAUGE_POLLING,	     /* time, of all DPDK queues */
	GAUGE_BACKLOG,	     /* time, of all queues */
	GAUGE_RUNNING,	     /* time, of the listed threads */
	GAUGE_PROGRAM,	     /* the same, with those too brief to be listed */
	GAUGE_RUNNABLE,	     /* time */
	GAUGE_BUSIEST,	     /* the most time that one thread wanted or one CPU gave */
	GAUGE_STARVED,	     /* the most time that one thread waited for a CPU */
	GAUGE_SLOW_CALLS,
	GAUGE_INSTRUCTIONS,
	GAUGE_CYCLES,
	GAUGES
};

/* NAN where nothing was read. */
struct moment {
	float gauges[GAUGES];
};

struct signals {
	uint64_t first_ns;   /* where the first step starts, from the start of the run */
	uint64_t step_ns;    /* a tick, or several in a run of hours */
	size_t coarse_steps; /* the most that one such reading touches */
	ARRAY(struct moment) moments;
	struct table event_places; /* private */
};

void signals_add(struct report *report, const struct record *record);
/* The NICs' analysis passes on each reading, since only it knows what their counters mean. */
void signals_add_nic(struct report *report, const struct record *record,
		     const struct nic_sums *sums);
/* Once all is added: a coarse reading's loss belongs to the steps that show harm, if any do. */
void signals_place_coarse_loss(struct signals *signals);
void signals_free(struct signals *signals);
