/* The analyses bound their lists, so that a damaged recording cannot make searches slow. */
#pragma once

#include <stdio.h>

#include "analyze/report.h"

/* Whether a list of things, such as "curves", can take one more. If not, the report says so. */
static inline bool report_has_room(struct report *report, size_t count, size_t most,
				   const char *things, const char *remedy)
{
	char what[64], why[96];

	if (count < most)
		return true;
	snprintf(what, sizeof(what), "some %s", things);
	snprintf(why, sizeof(why), "there are over %zu, and the rest are in no figure or total",
		 most);
	report_unavailable(report, what, why, remedy);
	return false;
}
