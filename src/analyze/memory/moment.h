/*
 * The same traffic may be counted several times over: under two names, in two groups, by ordinary
 * and by free-running counters, as reads and writes and as their sum. So a socket's counts are
 * gathered until its time moves on, and then one complete family of events speaks for each signal.
 */
#pragma once

#include "analyze/memory/memory.h"
#include "hardware/memory/signals.h"

#define MOMENT_MAX_EVENTS 512
#define WHAT_DRAM "DRAM bandwidth"

struct signal_source {
	size_t index; /* in its group */
	const char *name;
	struct signal_meaning meaning;
};

struct signal_reading {
	const struct signal_source *event;
	double per_s; /* NAN if it never ran */
	double running_s;
};

struct moment {
	ARRAY(struct signal_reading) readings;
	uint64_t time_ns;
	uint64_t span_ns;
};

/* One group's records add up, as for several controllers. Another group's are a repeat. */
void moment_add(struct moment *moment, struct signal_reading new);

/* What is partial or impossible is left out, and goes to report_unavailable(). */
struct memory_use moment_use(const struct moment *moment, struct report *report);
