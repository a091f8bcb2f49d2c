/* What the trials of `whystall squeeze` showed. A figure that was not measured is NAN. */
#pragma once

#include <stdbool.h>

#include "analyze/analysis.h"
#include "analyze/load/headroom.h"
#include "base/array.h"
#include "base/table.h"

enum squeeze_outcome {
	SQUEEZE_TOO_LITTLE_TRAFFIC,
	SQUEEZE_TOO_FEW_TRIALS,
	SQUEEZE_UNCLEAR,
	SQUEEZE_MEASURED, /* holds found its capacity */
	SQUEEZE_FOLLOWS,  /* its rate fell by what a delay took */
	SQUEEZE_IGNORES,  /* its rate held in spite of one */
};

typedef ARRAY(double) trial_figures;

/* A polling thread, or a CPU that runs NAPI polls. */
struct squeezed {
	struct squeeze_lane_record said;
	const struct thread *thread; /* NULL for a CPU */
	enum squeeze_outcome outcome;
	uint64_t trials;
	uint64_t useful_trials;
	double pps;
	double spin_ns;	 /* in the median trial */
	double delay_ns; /* for each packet, as it was really spent */

	struct bounds capacity_pps; /* the middle half's mean, within the outer deciles */
	struct bounds load_pct;
	double ns_per_packet; /* at capacity */
	/* The rise in the time for a packet, over the delay: the median and its 95% interval. */
	struct bounds following;

	/* Private. */
	uint64_t span_packets, span_ns;
	trial_figures spins_ns, plain_pps, delays_ns, followings;
};

struct squeeze {
	struct squeeze_record said;
	struct table lanes; /* of struct squeezed */
};

extern const struct analysis squeeze_analysis;

const char *squeeze_outcome_name(enum squeeze_outcome outcome);
const char *squeeze_experiment_name(uint64_t experiment);
