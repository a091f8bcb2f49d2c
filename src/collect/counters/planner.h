/*
 * Sharing out a core's few counters.
 *
 * The kernel puts a group on the PMU whole or not at all, and lets groups take turns. A ratio of
 * two events from different turns compares different moments, so the events of one ratio go into
 * one group, even if that counts an event twice. A pinned group never gives up its turn; what it
 * counts is there at every moment, and other groups need not repeat it.
 *
 * Nothing here touches the machine.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/array.h"
#include "collect/pmu/group.h"

/* In a mask of counters, the general ones come first. */
#define GENERAL_COUNTERS UINT64_C(0xffffffff)
#define FIXED_INSTRUCTIONS (UINT64_C(1) << 32)
#define FIXED_CYCLES (UINT64_C(1) << 33)
#define FIXED_REF_CYCLES (UINT64_C(1) << 34)
#define FIXED_SLOTS (UINT64_C(1) << 35)

struct plan_event {
	uint64_t counters;  /* those it fits; 0 if it is read from beside the slots counter */
	uint64_t registers; /* if it needs a register of its own as well, those it can use */
};

typedef ARRAY(const struct plan_event *) plan_events;

struct planned_group {
	const struct plan_event *events[GROUP_MAX_EVENTS];
	size_t count;
	unsigned owner; /* only events of one owner share a group */
	bool pinned;
};

struct group_plan {
	uint64_t counters;		 /* those that the core has */
	const struct plan_event *slots;	 /* leads the events that take no counter; may be NULL */
	const struct plan_event *cycles; /* goes with each part of a ratio that is split */
	plan_events tenants;		 /* what is always on the PMU */
	ARRAY(struct planned_group) groups;
};

/* Pins the events as a group, if that spares so many general counters. Call it before the rest. */
bool group_plan_pin(struct group_plan *plan, const plan_events *events, unsigned owner,
		    size_t spare);

/* Puts the events into one group, or returns false if there can be no such group. */
bool group_plan_keep_together(struct group_plan *plan, const plan_events *events, unsigned owner);

/* The same, but splits them if it must. An event that fits nowhere gets a group to itself. */
void group_plan_place(struct group_plan *plan, const plan_events *events, unsigned owner);

void group_plan_free(struct group_plan *plan);
