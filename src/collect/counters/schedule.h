/* The groups that a run counts: what each is opened with, and where. */
#pragma once

#include "collect/counters/wishes.h"
#include "collect/pmu/group.h"
#include "collect/uncore/uncore.h"

#define WHAT_COUNTERS "hardware counters"

enum reach {
	REACH_PART,    /* one thread, or one CPU */
	REACH_PROGRAM, /* a thread and all that it goes on to create */
};

struct scheduled_group {
	/* 0 for a timekeeper: the groups after it are enabled for as long as it runs. */
	uint64_t id;
	enum reach reach;
	bool is_timed;	/* by the timekeeper before it */
	cpu_set_t cpus; /* that can count it; empty for all */
	size_t count;
	struct perf_event_attr attrs[GROUP_MAX_EVENTS];
	uint64_t factors[GROUP_MAX_EVENTS];
};

struct schedule {
	ARRAY(struct scheduled_group) groups;
	bool has_hardware;
};

/*
 * Plans, and records the groups and what cannot be counted. Uncore events are opened at once.
 * Without has_totals, no group has REACH_PROGRAM.
 */
void schedule_make(struct schedule *schedule, struct uncore *uncore, struct wishes *wishes,
		   struct collection *collection, bool has_totals);

size_t schedule_descriptors(const struct schedule *schedule, enum reach reach);
void schedule_free(struct schedule *schedule);
