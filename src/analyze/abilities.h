/* What `check` found that the machine can measure, and whether its counters can be believed. */
#pragma once

#include <stdbool.h>

#include "analyze/analysis.h"
#include "base/table.h"

enum belief {
	BELIEF_UNTESTED, /* no test could run */
	BELIEF_EARNED,	 /* all that ran passed */
	BELIEF_LOST,
};

struct abilities {
	struct table list;  /* of struct ability_record */
	struct table tests; /* of struct self_test_record; empty without --self-test */
	enum belief belief;
	const char *conclusion; /* a sentence; NULL without tests */
};

extern const struct analysis abilities_analysis;

/* Whether a self-test ran and a counter gave a wrong answer. */
bool self_test_failed(const struct report *report);

/* "passed", "failed" or "skipped". */
const char *test_outcome_name(const struct self_test_record *test);
