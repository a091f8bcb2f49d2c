/* Events that are sampled beside the main one. Their samples share its rings and its worker. */
#pragma once

#include <pthread.h>

#include "collect/perf/extra.h"
#include "collect/pmu/spec.h"
#include "collect/sampler/plan.h"

/* What the worker must know of an event to read its samples. */
struct side_label {
	uint64_t event; /* its id in the recording */
	const char *name;
	enum sampled_purpose purpose;
	bool has_addresses;
};

struct side_group {
	struct perf_extra extra;
	/* For each of its attrs. One with no purpose only counts. */
	struct sampled_event_record about[PERF_EXTRA_MAX_EVENTS];
	bool has_addresses;
};

struct sides {
	struct collection *collection;
	const struct plan *plan;
	struct perf_watch *watch;
	bool before_exec;
	_Atomic unsigned hz; /* the main event's */
	struct arena names;

	struct table ids; /* by purpose, leader and name */
	pthread_mutex_t lock;
	struct table labels; /* by the kernel's id */
};

void sides_init(struct sides *sides, struct collection *collection, const struct plan *plan);
void sides_free(struct sides *sides);

/*
 * Adds an event to a zeroed or closed group. Its code, and any period and exclusions, come from the
 * instance. Samples have stacks only on request.
 */
struct perf_event_attr *side_add(struct sides *sides, struct side_group *group,
				 const struct event_instance *instance, const char *name,
				 enum sampled_purpose purpose);

/* Opens it, or opens it anew, at this rate for each event, and puts its descriptions. */
int side_open(struct sides *sides, struct side_group *group, unsigned hz, bool enabled,
	      struct error *err);

/* The same, enabled, lowering the last event's precise_ip as far as least if it must. */
int side_open_precisely(struct sides *sides, struct side_group *group, unsigned least,
			struct error *err);

/* False if the id is the main event's. Any thread may call this. */
bool sides_find(struct sides *sides, uint64_t event_id, struct side_label *label);

/* The first instance of an event in the cores. False if this machine has none. */
bool side_resolve(struct event_instance *instance, struct catalog *catalog, const char *name);
