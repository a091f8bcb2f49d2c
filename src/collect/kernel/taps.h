/* Groups of perf events on the target's threads, and their records in order of time. */
#pragma once

#include <stdbool.h>

#include "base/array.h"
#include "base/table.h"
#include "collect/perf/event.h"
#include "collect/perf/ring.h"

/* The first event leads the group and owns its ring. A zeroed one is left out. */
typedef ARRAY(struct perf_event_attr) attr_list;

struct tap {
	pid_t tid;
	ARRAY(int) fds;
	ARRAY(uint64_t) event_ids;
	struct perf_ring ring;
	uint64_t position; /* while draining */
	uint64_t head;
	uint64_t latest_ns; /* before which the ring has lost nothing new */
	uint64_t records;   /* these two only grow, unless its owner clears them */
	uint64_t overflows;
};

/* A zeroed one is empty. */
struct taps {
	ARRAY(struct tap) list;
	struct table members; /* an event's id to its place in its attr_list */
};

struct tap_place {
	pid_t tid;
	int cpu; /* on one CPU, whatever the thread starts inherits the group */
	bool start_at_exec;
	size_t ring_bytes; /* a power of two; it gets less if memory is short */
};

int taps_add(struct taps *taps, const attr_list *attrs, struct tap_place place, struct error *err);

/* NULL if the thread has none. */
struct tap *taps_find(const struct taps *taps, pid_t tid);

/* Puts the last tap in the removed one's place. */
void taps_remove(struct taps *taps, struct tap *tap);
void taps_disable(struct taps *taps);
void taps_close(struct taps *taps);

/* member is a sample's place in its attr_list. */
typedef void taps_reader(void *context, const struct perf_event_header *record, size_t member);

struct drained {
	double fullest;	       /* the share of a ring that was in use */
	uint64_t lost_from_ns; /* records may be missing from then until now; 0 if none is */
};

struct drained taps_drain(struct taps *taps, taps_reader *reader, void *context);
