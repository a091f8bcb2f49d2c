/*
 * The processor's counts of SMIs and of actual and nominal cycles. They cannot be sampled, and
 * reading them from another CPU would interrupt the target, so its own timer interrupts read them.
 */
#pragma once

#include "collect/kernel/history.h"
#include "collect/kernel/sample.h"
#include "collect/kernel/taps.h"

#define MSR_PMU "/sys/bus/event_source/devices/msr"

struct counters {
	attr_list attrs; /* the trigger, then the counters; empty if there are none */
	bool has_smis;
	bool has_cycles;
};

/* pmu is a folder such as MSR_PMU. A guest is never told of its host's SMIs. */
void counters_find(struct counters *counters, const char *pmu, struct perf_event_attr trigger,
		   bool virtual_machine);

struct reading counters_read(const struct counters *counters, const struct kernel_sample *sample);

/* Fills in the view's window_ns and what follows it. */
void counters_around(const struct thread_history *thread, struct time_span span,
		     struct kernel_view_record *view);
