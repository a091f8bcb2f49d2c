/* What is judged of single ticks. Analysis sums these, so summaries must keep them apart. */
#pragma once

#include <stdbool.h>

#include "recording/record.h"

/* A core needs about this many objects to serve a burst. */
#define MEMPOOL_BURST_OBJECTS 32

/* Of a RECORD_SCHEDULING: the thread never went to sleep; or that, or it mostly wanted a CPU. */
bool tick_was_awake(const struct record *record);
bool tick_was_working(const struct record *record);

/* In all but the first, nearly every poll was full. */
enum tick_fullness {
	TICK_HAS_ROOM,
	TICK_RESTED, /* after the few empty ones, as a poller does that saves power */
	TICK_SELDOM_EMPTY,
	TICK_NEVER_EMPTY,
	TICK_FULLNESSES
};

/* These need some polls. */
bool batch_may_be_driver_cap(size_t packets);
/* From what size a poll returned all that it could; 0 if none did. */
size_t tick_full_batch(const struct dpdk_rx_record *rx);
uint64_t tick_full_polls(const struct dpdk_rx_record *rx);
enum tick_fullness tick_fullness(const struct dpdk_rx_record *rx);
/* Whether packets were always waiting. */
bool tick_has_backlog(const struct dpdk_rx_record *rx);

uint64_t tick_cached_objects(const struct mempool_counts_record *counts);
/* The most that the worst placed core could take at once, from its cache or from the rest. */
uint64_t tick_scarcest_objects(const struct mempool_counts_record *counts);
