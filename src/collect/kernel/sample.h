/* The layout of every sample that this source asks for. */
#pragma once

#include "collect/perf/event.h"

struct kernel_sample {
	struct perf_event_header header;
	uint64_t instruction;
	uint32_t pid;
	uint32_t tid;
	uint64_t time_ns;
	uint64_t address;
	uint64_t event_id;
	uint32_t cpu;
	uint32_t reserved;
	char rest[]; /* a tracepoint's fields, or a group's counts */
};

/* An event that is sampled every time. It is enabled, and so waits only for its group's leader. */
static inline struct perf_event_attr kernel_sample_describe(uint32_t type, uint64_t config)
{
	struct perf_event_attr attr = perf_event_describe(type, config);

	attr.sample_type |= PERF_SAMPLE_IP | PERF_SAMPLE_ADDR;
	attr.sample_period = 1;
	attr.disabled = 0;
	return attr;
}
