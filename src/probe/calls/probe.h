/* Getting the timing stub into a process, and ready to count. */
#pragma once

#include "probe/area.h"
#include "probe/calls/shared.h"

int calls_probe_open(struct area **area, const struct memory *memory, struct error *err);

/* As it is in a child that a timed process has forked. */
bool calls_probe_is_mapped(pid_t pid);

/* Forgets an earlier whystall's session. Nothing is counted until calls_probe_start(). */
void calls_probe_reset(const struct area *area, pid_t pid);

/* Begins a session. It sets since_tsc and quick_selector itself. */
void calls_probe_start(const struct area *area, const struct call_settings *settings);

void calls_probe_stop(const struct area *area);

/* Takes on the target's behalf the page faults that it would otherwise take inside timed calls. */
void calls_probe_touch(const struct area *area, const struct memory *memory);

/* Likewise for the tallies that it will take next. *touched counts those done so far. */
void calls_probe_touch_tallies(const struct area *area, const struct memory *memory,
			       size_t *touched);

/* Ends the threads' counters, once the session is over. This stops one thread briefly. */
void calls_probe_end_counters(const struct area *area, const struct memory *memory);

struct call_cost {
	uint64_t added_ps;    /* to each call */
	uint64_t floor_ticks; /* what an empty function reads */
};

/* Runs the stub here for some milliseconds, with as many of the counters as the settings say. */
struct call_cost calls_probe_cost(const struct call_settings *settings,
				  const struct perf_event_attr *counters);

/* Fills in what this processor and kernel allow: the marker, and reading the CPU's number. */
void calls_probe_self_test(struct call_settings *settings);

/* Of a tally that only we have written to. 0 if it is empty. */
uint64_t call_median_ticks(const struct call_tally *tally);
