/* What a function's slow calls have in common: causes, preceding gaps, counters and beats. */
#pragma once

#include "analyze/calls.h"

/* Also puts them in order. The function's latency must be known. */
void outliers_explain(struct timed_function *function, struct calls *calls);

void outliers_find_beats(struct timed_function *function, uint64_t duration_ns, double tick_ns);
