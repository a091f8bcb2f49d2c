/* An area in our own process, where a stub can be run to see what it costs. */
#pragma once

#include "probe/area.h"

/* Lays it out as in a target, with a lease that never ends. Returns whether that could be done. */
bool rehearsal_open(struct area *area, const struct area_spec *spec);
void rehearsal_close(struct area *area, const struct area_spec *spec);

/* The median of what round() returns over several rounds, but not below 0. */
uint64_t rehearsal_median(int64_t (*round)(void *context), void *context);
