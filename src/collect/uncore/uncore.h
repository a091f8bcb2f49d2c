/*
 * Counting outside the cores. A socket has many instances of each kind of PMU there: one for every
 * memory channel, cache slice or link. Each tick's counts are summed, and put for the socket.
 */
#pragma once

#include "collect/pmu/group.h"
#include "collect/pmu/pmu.h"
#include "collect/source.h"

struct uncore_event {
	const char *name;  /* in the recording */
	const char *terms; /* as pmu_encode() takes them */
};

struct socket_counters {
	uint64_t socket;
	ARRAY(struct counter_group) instances;
};

struct uncore_group {
	uint64_t id;
	size_t event_count;
	ARRAY(struct socket_counters) sockets;
};

/* Zeroed, it counts nothing. */
struct uncore {
	ARRAY(struct uncore_group) groups;
	uint64_t last_ns;
	uint64_t flags; /* of the groups that are added from now on */
};

/*
 * Adds one group of events on every instance of a kind of PMU, such as "uncore_cha". It is all or
 * nothing, since a part would pass for the whole. Returns -ENODEV if there is no such PMU.
 */
int uncore_add(struct uncore *uncore, struct collection *collection, const char *kind,
	       const struct uncore_event *events, size_t count, struct error *err);

/* As in struct source. */
void uncore_start(struct uncore *uncore, uint64_t now_ns);
void uncore_tick(struct uncore *uncore, struct writer *writer, uint64_t now_ns);
void uncore_close(struct uncore *uncore);

/* For counters that are read in another way. Describes a group, and returns its id. */
uint64_t uncore_describe(struct collection *collection, const char *kind,
			 const struct uncore_event *events, size_t count);

/* Opens the events on one CPU of one PMU. */
int uncore_open(struct counter_group *counters, const struct pmu *pmu, int cpu,
		const struct uncore_event *events, size_t count, struct error *err);

/* Puts what a group of count events counted on a socket. */
void uncore_put(struct writer *writer, uint64_t group, uint64_t socket,
		const struct group_reading *reading, size_t count, uint64_t from_ns,
		uint64_t to_ns);
