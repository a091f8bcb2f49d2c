/* Cache lines that cores take from each other, from samples of loads and stores. */
#pragma once

#include "analyze/threads.h"

#define CACHE_LINE_BYTES 64

struct access_counts {
	uint64_t loads;
	uint64_t stores;
	uint64_t hitm; /* loads that found the line modified in another core's cache */
	uint64_t hitm_cycles;
};

/* One thread's accesses to one place in a line, from one function. */
struct line_access {
	unsigned offset;
	const struct thread *thread;
	const struct function *function;
	struct access_counts counts;
};

enum sharing_kind {
	SHARING_UNKNOWN, /* only one of the threads was seen */
	SHARING_FALSE,	 /* the threads use different bytes */
	SHARING_TRUE,
};

struct cache_line {
	uint64_t address;
	const char *variable; /* at its first contended byte that has a name; may be empty */
	enum sharing_kind kind;
	size_t thread_count;
	struct access_counts counts;
	ARRAY(struct line_access *) accesses; /* by offset, and then thread */
};

/* A zeroed one is empty. */
struct sharing {
	struct access_counts counts;
	ARRAY(struct cache_line *) contended; /* most HITM first */

	/* Private. */
	struct table lines, accesses;
	struct arena names;
};

void sharing_add(struct sharing *sharing, const struct event_sample_record *sample,
		 const struct thread *thread, const struct function *function);
void sharing_finish(struct sharing *sharing);
void sharing_free(struct sharing *sharing);

/* "false", "true" or "unknown" */
const char *sharing_kind_name(enum sharing_kind kind);
