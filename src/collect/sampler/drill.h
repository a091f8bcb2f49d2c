/* --drill: finds the bottleneck, and samples the event that shows where it happens. */
#pragma once

#include "collect/sampler/sides.h"

struct drill;

/* NULL, with the reason recorded, if this machine cannot. */
struct drill *drill_new(struct sides *sides);

void drill_tick(struct drill *drill, uint64_t now_ns);

/* Starts again, as the rate or the rings have changed. */
void drill_restart(struct drill *drill);

/* Accepts NULL. */
void drill_free(struct drill *drill);
