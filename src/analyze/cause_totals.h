/* Slow intervals, summed by their cause. */
#pragma once

#include "analyze/cause.h"

#define CAUSE_NO_CPU (-1)

struct cause_total {
	enum cause cause;
	uint64_t count;
	uint64_t observed;
	uint64_t lost_ns; /* beyond the usual duration */
	uint64_t longest_ns;
	const char *culprit; /* the chief one; may be empty */
	uint64_t culprit_count;
	bool culprit_is_guess;
	int cpu; /* the commonest, or CAUSE_NO_CPU */
};

typedef ARRAY(struct cause_total) cause_totals;

/* A zeroed one is empty. */
struct cause_tally {
	bool by_time; /* the culprit is the one that lost most time, and not the commonest */
	struct cause_total totals[CAUSE_COUNT];
	struct table culprits[CAUSE_COUNT];
	struct table cpus[CAUSE_COUNT];
	uint64_t culprit_leads[CAUSE_COUNT], cpu_leads[CAUSE_COUNT];
};

/* cpu is UINT64_MAX if it is not known. */
void cause_tally_add(struct cause_tally *tally, const struct attribution *why, uint64_t duration_ns,
		     double usual_ns, uint64_t cpu);

/* Lists the causes that occurred, commonest first, and frees the tally. */
void cause_tally_finish(struct cause_tally *tally, cause_totals *list);
