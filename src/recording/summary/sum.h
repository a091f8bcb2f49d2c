/* Sums a range: from summaries where there are any, and in the same way from events elsewhere. */
#pragma once

#include "recording/chunks.h"

void sum_range(struct chunks *chunks, struct time_range range, const struct summing *summing);

/* Visits every event, and sums only the samples. */
void sum_samples(struct chunks *chunks, struct time_range range, const struct summing *summing);
