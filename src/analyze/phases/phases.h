/* The stretches of a run between which its load or its behaviour changes. */
#pragma once

#include "analyze/phases/signals.h"

#define MOST_PHASES 8

struct phase {
	uint64_t from_ns; /* from the start of the run */
	uint64_t to_ns;
	const char *label; /* "overload" */
	bool is_harmed;	   /* packets were lost, or always waiting */
	bool is_aside;	   /* a DPDK program was not polling, so nothing here limits its packets */
	bool is_mixed;	   /* it has phases of its own, for which there was no room */
};

struct phases {
	ARRAY(struct phase) all; /* in order, and without gaps; none if the run is steady */
	struct signals signals;	 /* private */
};

extern const struct analysis phases_analysis;

/* In seconds, as --from and --to take it: "2.5". */
struct figure phase_time(uint64_t time_ns);
