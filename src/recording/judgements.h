/* What is judged of single ticks. Analysis sums these, so summaries must keep them apart. */
#pragma once

#include <stdbool.h>

#include "recording/record.h"

/* A core needs about this many objects to serve a burst. */
#define MEMPOOL_BURST_OBJECTS 32

/* Of a RECORD_SCHEDULING: the thread never went to sleep; or that, or it mostly wanted a CPU. */
bool tick_was_awake(const struct record *record);
bool tick_was_working(const struct record *record);

/* These need some polls. */
bool batch_may_be_driver_cap(size_t packets);
/* From what size a poll returned all that it could; 0 if none did. */
size_t tick_full_batch(const struct dpdk_rx_record *rx);
uint64_t tick_full_polls(const struct dpdk_rx_record *rx);
/* Whether nearly all were full. */
bool tick_has_backlog(const struct dpdk_rx_record *rx);

uint64_t tick_cached_objects(const struct mempool_counts_record *counts);
/* The most that the worst placed core could take at once, from its cache or from the rest. */
uint64_t tick_scarcest_objects(const struct mempool_counts_record *counts);
