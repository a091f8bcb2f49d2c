/* The first pass over a recording: what was run, where, and by which threads. */
#pragma once

#include "analyze/report.h"

/* Also sets the timeline's origin and the length of the run. */
void describe_run(struct report *report, struct reader *const *readers, size_t count);
