/* The events that are asked of one type of core, and whether each can be counted here. */
#pragma once

#include "collect/counters/planner.h"
#include "collect/pmu/spec.h"
#include "collect/source.h"

struct stocked_event {
	struct plan_event needs; /* first, so that the planner's pointers lead back here */
	event_specs own_spec;
	const struct event_spec *spec;
	struct perf_event_attr attr; /* for this type of core, or for the first instance */
	uint64_t factor;	     /* that the kernel says to multiply its counts by */
	bool usable;
	struct error why_not;
	uint64_t trial_count; /* what it counted in the last trial */
};

struct stock {
	struct collection *collection;
	struct pmu core; /* has no name if sysfs shows no core PMU */
	bool user_only;
	bool refused; /* the core's counters do not work at all */
	struct error refusal;
	struct table events;
};

/* By its canonical name. The first call for a name tries to open it. */
struct stocked_event *stock_find(struct stock *stock, const char *name);

/* The same for one that the user named. The spec must outlive the stock. */
struct stocked_event *stock_adopt(struct stock *stock, const struct event_spec *spec);

/* Makes every event of the core unusable, now and later. */
void stock_refuse(struct stock *stock, const struct error *why);

/* Fills attrs with the event's, after those of slots if it needs that leader. Returns how many. */
size_t stock_describe_alone(struct stock *stock, const struct stocked_event *event,
			    struct perf_event_attr attrs[2]);

/* The counters that the core is thought to have, as the planner takes them. */
uint64_t stock_counters(const struct stock *stock);

void stock_free(struct stock *stock);

static inline struct stocked_event *stocked(const struct plan_event *event)
{
	return (struct stocked_event *)event;
}
