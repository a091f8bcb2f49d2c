#include "recording/judgements.h"

#include <sys/param.h>

#include "base/units.h"

#define BACKLOG_FULL_PCT 90
#define RESTING_PCT 20
/* Vector drivers return at most this many, or a larger power of two, whatever was asked for. */
#define LEAST_DRIVER_CAP 32

bool tick_was_awake(const struct record *record)
{
	return !record->scheduling.voluntary_switches &&
	       !(record->scheduling.flags & SCHEDULING_ASLEEP);
}

bool tick_was_working(const struct record *record)
{
	return tick_was_awake(record) ||
	       record->scheduling.running_ns + record->scheduling.runnable_ns >=
		       record_counted_ns(record) / 2;
}

bool batch_may_be_driver_cap(size_t packets)
{
	return packets >= LEAST_DRIVER_CAP && powerof2(packets);
}

size_t tick_full_batch(const struct dpdk_rx_record *rx)
{
	size_t largest = rx->batches.count - 1;

	if (rx->burst_limit && largest >= rx->burst_limit)
		return rx->burst_limit;
	/* A sender's steady bursts of 32 look like a cap too, but leave empty polls between them.
	 */
	return batch_may_be_driver_cap(largest) ? largest : 0;
}

uint64_t tick_full_polls(const struct dpdk_rx_record *rx)
{
	size_t full = tick_full_batch(rx);

	return full ? counts_sum_from(rx->batches, full) : 0;
}

enum tick_fullness tick_fullness(const struct dpdk_rx_record *rx)
{
	double bursts = (double)counts_sum_from(rx->batches, 1);
	double each_ns =
		ratio(counts_sum_from(rx->timed_ns, 1), counts_sum_from(rx->timed_polls, 1));

	if (!(percent(tick_full_polls(rx), counts_sum_from(rx->batches, 0)) >= BACKLOG_FULL_PCT))
		return TICK_HAS_ROOM;
	if (!counts_at(rx->batches, 0))
		return TICK_NEVER_EMPTY;
	return percent(bursts * each_ns, rx->stall_watched_ns) < 100 - RESTING_PCT
		       ? TICK_RESTED
		       : TICK_SELDOM_EMPTY;
}

bool tick_has_backlog(const struct dpdk_rx_record *rx)
{
	return tick_fullness(rx) >= TICK_SELDOM_EMPTY;
}

uint64_t tick_cached_objects(const struct mempool_counts_record *counts)
{
	uint64_t sum = 0;

	for (size_t i = 0; i < counts->cached_plus_one.count; i++)
		sum += MAX(counts->cached_plus_one.items[i], 1) - 1;
	return sum;
}

/* What lies in one core's cache is of no use to another. */
uint64_t tick_scarcest_objects(const struct mempool_counts_record *counts)
{
	struct counts cached = counts->cached_plus_one;
	uint64_t poorest = UINT64_MAX;

	for (size_t i = 0; i < cached.count; i++)
		if (cached.items[i])
			poorest = MIN(poorest, cached.items[i] - 1);
	return MAX(counts->shared, poorest == UINT64_MAX ? 0 : poorest);
}
