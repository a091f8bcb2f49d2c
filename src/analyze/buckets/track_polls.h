/* What the tracks of whatever polls share. */
#pragma once

#include "analyze/buckets/track.h"
#include "analyze/dpdk.h"

extern const struct measure load_measure;

/* Only a thread's spin is drawn, so the caller says how. */
void track_add_polls(struct track *track, const struct poll_counts *counts,
		     const struct measure *spin);
