/* Runs with different numbers of cores, from a table or from a recording of each. */
#pragma once

#include "analyze/analysis.h"
#include "analyze/report.h"
#include "analyze/scaling/curve.h"

struct scaling {
	ARRAY(struct curve *) curves; /* each has at least two points */
	struct table by_name;	      /* private */
};

extern const struct analysis scaling_analysis;

/* Starts a report that holds only a curve, of recordings which the title names. */
void scaling_begin(struct report *report, const char *title);
/* Adds a recording's run, which is valid until the next. */
struct scaling_run *scaling_add(struct report *report, const struct report *recorded);
/* Fails unless all runs have a rate of one kind. */
int scaling_end(struct report *report, struct error *err);
