/* Records what the history holds about one slow interval. */
#pragma once

#include "collect/calls/timed.h"
#include "collect/kernel/neighbours.h"
#include "collect/kernel/places.h"
#include "collect/kernel/throttle.h"
#include "recording/writer.h"

/* More events than this in one interval are summed, by kind. */
#define VIEW_SINGLE_EVENTS 24

struct views {
	struct writer *writer;
	unsigned kinds;	      /* those that are watched */
	uint64_t lost_events; /* since the last view */
	uint64_t count;
	uint64_t walked; /* events looked at; the owner clears it at each tick */

	struct history history;
	struct places places;
	struct throttle throttle;
	struct neighbours neighbours; /* left unused where tracepoints name the task */
};

void views_put(struct views *views, const struct slow_span *slow);

/* Records which threads were on a CPU meanwhile, other than the timed ones. */
void views_put_bystanders(struct views *views, const struct slow_span *slow,
			  const struct timed_calls *timed);
