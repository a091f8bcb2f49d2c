/* Finding what the kernel did in one interval. */
#pragma once

#include "analyze/cause.h"

struct kernel_view {
	struct kernel_view_record seen;
	ARRAY(struct cause_event) events;
};

/* With its events in order. An interval that was not watched has a view of nothing. */
const struct kernel_view *kernel_events_view(struct kernel_events *events,
					     const struct slow_interval *interval);

static inline bool view_is_complete(const struct kernel_view *view, unsigned kinds)
{
	return (view->seen.complete_kinds & kinds) == kinds;
}
