/* Small sums that several analyses need. Unknown is NAN. */
#pragma once

#include <stdlib.h>

#include "analyze/report.h"

/* The sum stays unknown only until something known is added. */
static inline void add_known(double *sum, double more)
{
	if (!isnan(more))
		*sum = isnan(*sum) ? more : *sum + more;
}

static inline double setting_number(const struct report *report, const char *name)
{
	const char *text = report_setting(report, name);

	return text ? strtod(text, NULL) : NAN;
}

/* For sorting doubles. */
static inline int smallest_first(const void *left, const void *right)
{
	return COMPARE(*(const double *)left, *(const double *)right);
}
