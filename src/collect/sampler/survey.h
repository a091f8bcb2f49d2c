/* Finds the bottleneck by counting down the top-down tree, a level a tick. A zeroed one is idle. */
#pragma once

#include "base/table.h"
#include "collect/pmu/group.h"
#include "collect/source.h"

struct survey_tally {
	const char *event;
	double count;
	double cycles; /* in which it was counted */
};

struct survey_group {
	struct counter_group counters; /* cycles, and then events */
	size_t first_tally;
};

struct survey {
	struct collection *collection;
	bool kernel;
	const struct metric *node; /* the deepest so far; NULL at the root */
	bool doubtful;		   /* the counts of level 1 were impossible */

	/* Private. */
	ARRAY(struct survey_tally) tallies;
	ARRAY(struct survey_group) groups;
	size_t first_open_tally;
	unsigned ticks_waited;
};

/* Call it at each tick. Returns true when it is over; a target that does nothing delays that. */
bool survey_step(struct survey *survey);

/* Makes it ready to start again. */
void survey_reset(struct survey *survey);
