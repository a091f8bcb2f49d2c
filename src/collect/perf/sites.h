/*
 * The same events, opened in many places.
 *
 * An event's settings are fixed once threads have inherited it: the kernel passes on to the copies
 * only whether it is enabled. So each site has one event for every setting that may be wanted,
 * called gears, and one gear is enabled at a time.
 */
#pragma once

#include <errno.h>
#include <stdbool.h>

#include "base/array.h"
#include "collect/perf/event.h"
#include "collect/target.h"

#define PERF_MAX_GEARS 4

struct perf_gears {
	struct perf_event_attr attrs[PERF_MAX_GEARS];
	size_t count;
};

struct perf_site {
	pid_t tid;
	int cpu;
	size_t ring_bytes;
	int fds[PERF_MAX_GEARS];
};

struct perf_sites {
	struct perf_gears gears;
	size_t gear; /* the one in use */
	bool start_at_exec;
	ARRAY(struct perf_site) list;
};

/* The most stack that a sample may copy, for enough samples to fit in such a ring. */
size_t perf_sites_stack_limit(size_t ring_bytes);

/* Makes an event wake its reader while a ring of this size still has room to spare. */
void perf_sites_set_watermark(struct perf_event_attr *attr, size_t ring_bytes);

/* Suits an event to where it is opened, and to its ring. */
void perf_sites_fit(struct perf_event_attr *attr, pid_t tid, int cpu, size_t ring_bytes);

/*
 * Opens a site as the last in the list. A thread's site on one CPU is inherited by whatever the
 * thread creates. Until it is connected to a ring, its records go nowhere.
 */
int perf_sites_add(struct perf_sites *sites, pid_t tid, int cpu, size_t ring_bytes,
		   struct error *err);
int perf_sites_connect(const struct perf_sites *sites, const struct perf_site *site, int ring_fd,
		       struct error *err);

/* A thread may be gone by now, or belong to a descendant that is not ours to watch. */
static inline bool perf_can_do_without(const struct target *target, pid_t tid, int result)
{
	return result == -ESRCH || (result == -EACCES && tid != target->pid);
}

static inline struct perf_site *perf_sites_last(const struct perf_sites *sites)
{
	return &sites->list.items[sites->list.count - 1];
}

/* Puts the last site in the removed one's place. */
void perf_sites_remove(struct perf_sites *sites, struct perf_site *site);

/* A thread that is being created at this moment can miss the change, so repeat it later. */
void perf_sites_shift(struct perf_sites *sites, size_t gear);
void perf_sites_disable(const struct perf_sites *sites);
uint64_t perf_sites_lost(const struct perf_sites *sites);
void perf_sites_close(struct perf_sites *sites);
