/* Records long gaps between polls, and has the kernel's events in them recorded as for slow calls.
 */
#pragma once

#include "collect/source.h"

struct found_gap {
	struct slow_span span; /* between the two readings of the clock that showed it */
	struct gap_record gap;
};

typedef ARRAY(struct found_gap) found_gaps;

/* Takes one tick's gaps, and empties the list. */
void gaps_put(struct collection *collection, found_gaps *gaps);
