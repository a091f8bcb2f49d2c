/* What the tracks of a queue and of a thread share. */
#pragma once

#include "analyze/buckets/track.h"
#include "analyze/dpdk.h"

/* Only a thread's spin is drawn, so the caller says how. */
void track_add_polls(struct track *track, const struct poll_counts *counts,
		     const struct measure *spin);
