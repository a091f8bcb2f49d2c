/* From wishes to groups that are known to run on one type of core. */
#pragma once

#include "collect/counters/stock.h"
#include "collect/counters/wishes.h"

/* The owners of planned groups. */
enum purpose {
	FOR_METRICS,   /* counted in each thread, or on each CPU */
	FOR_TOTALS,    /* cycles and instructions of a whole program */
	FOR_REQUESTED, /* named by the user; FOR_REQUESTED + N is for those in braces number N */
};

struct arrangement {
	struct stock stock;
	struct wishes *wishes;
	bool has_totals; /* the program is counted as a whole too */
	bool is_timed;	 /* each place also takes a counter to time its stay on this type of core */

	/* The results. */
	struct group_plan plan;
	struct error disbelief; /* why some top-down events were refused, if any were */
	plan_events others;	/* what metrics need that takes none of the core's counters */
};

/* Takes the first four fields. Marks the metrics that are measured. */
void arrange(struct arrangement *arrangement);

void arrangement_free(struct arrangement *arrangement);
