/* The summaries of one kind that are chosen to stand for as much of a range as they can. */
#pragma once

#include "recording/chunks.h"
#include "recording/summary/summary.h"

/* Zeroed, it covers nothing. */
struct cover {
	ARRAY(struct indexed_chunk *) summaries; /* in order of time, and apart */
	size_t loaded;
};

/* A summary of ticks must lie within one interval. */
struct cover cover_choose(struct chunks *chunks, enum summary_kind kind, struct time_range range,
			  const struct summing *summing);

/* Whether any of the summaries overlaps this time. */
bool cover_meets(const struct cover *cover, struct time_range time);

/* Whether the summaries stand for all that a chunk of events has in this time. */
bool cover_has(const struct cover *cover, const struct indexed_chunk *events,
	       struct time_range time);
