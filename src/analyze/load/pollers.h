/* The load of DPDK's polling threads, and the move of a queue that would even it out. */
#pragma once

#include "analyze/analysis.h"

/* Call it once the pollers are finished. */
void pollers_find_headroom(struct report *report);
