/* Applying --from, --to and --thread to a recording that has been described. */
#pragma once

#include "analyze/report.h"

/* Sets the report's range and timeline, marks its threads, and gives the range to read. */
int selection_apply(struct report *report, const struct selection *selection,
		    const struct reader *reader, struct time_range *range, struct error *err);
