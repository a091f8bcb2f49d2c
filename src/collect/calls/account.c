#include "collect/calls/account.h"

#include <string.h>
#include <sys/param.h>

_Static_assert(CALL_TALLY_GAPS == CALL_GAP_GROUPS, "tallies and records group gaps alike");

#define load(place) __atomic_load_n(&(place), __ATOMIC_ACQUIRE)

uint64_t account_read(struct account *account, struct call_tally *tally, uint64_t *durations)
{
	uint64_t last_end = load(tally->last_end);
	uint64_t calls = 0;

	if (last_end == account->last_end && !account->has_ended)
		return 0;
	account->last_end = last_end;
	account->threshold_ticks = call_threshold(load(tally->usual), load(tally->margin_ticks));

	/* The maximum is taken first and written last, so its call is among those counted. */
	uint64_t max_ticks = __atomic_exchange_n(&tally->max_ticks, 0, __ATOMIC_ACQ_REL);
	struct call_counts counts = tally->counts;

	for (unsigned i = 0; i < HISTOGRAM_BUCKETS; i++) {
		uint32_t fresh = counts.durations[i] - account->read.durations[i];

		durations[i] += fresh;
		calls += fresh;
	}
	account->read = counts;
	account->calls += calls;
	account->max_ticks = MAX(account->max_ticks, max_ticks);
	return calls;
}

void account_acquit(struct account *account, const struct call_timing *call, uint64_t end)
{
	unsigned group = call_gap_group(call);

	account->written.gaps[group].slow_calls++;
	account->written.slow_ticks[group] += end - call->start;
}

void account_drop(struct account *account)
{
	account->written.dropped--;
}

/* Returns the number of buckets up to the last that holds a call. */
static size_t take_durations(const struct account *account, uint64_t *durations)
{
	size_t used = 0;

	for (size_t i = 0; i < HISTOGRAM_BUCKETS; i++) {
		durations[i] =
			(uint32_t)(account->read.durations[i] - account->written.durations[i]);
		if (durations[i])
			used = i + 1;
	}
	return used;
}

/* A call that ends during the reading may be counted in part, so parts are held to their whole. */
static uint64_t take_gaps(const struct account *account, struct account_lists *lists)
{
	const struct call_counts *read = &account->read, *written = &account->written;
	uint64_t total_ticks = 0;

	for (unsigned i = 0; i <= CALL_NO_GAP; i++) {
		uint32_t calls = read->gaps[i].calls - written->gaps[i].calls;
		uint32_t slow_calls = read->gaps[i].slow_calls - written->gaps[i].slow_calls;
		uint64_t ticks = read->gaps[i].ticks - written->gaps[i].ticks;
		uint64_t slow_ticks = read->slow_ticks[i] - written->slow_ticks[i];

		total_ticks += ticks;
		if (i == CALL_NO_GAP)
			break;
		lists->calls_by_gap[i] = calls;
		lists->slow_by_gap[i] = MIN(slow_calls, calls);
		lists->usual_ticks_by_gap[i] = ticks - MIN(slow_ticks, ticks);
	}
	return total_ticks;
}

static uint64_t within_bucket(uint64_t ticks, unsigned bucket)
{
	return histogram_bucket(ticks) == bucket ? ticks : histogram_floor(bucket);
}

bool account_take(struct account *account, struct calls_record *record, struct account_lists *lists)
{
	if (account->calls == account->written_calls)
		return false;

	size_t buckets = take_durations(account, lists->durations);

	for (size_t i = 0; i < CALL_COUNTERS; i++)
		lists->counters[i] = account->read.counters[i] - account->written.counters[i];
	*record = (struct calls_record){
		.tid = account->tid,
		.durations = { lists->durations, buckets },
		.total_ticks = take_gaps(account, lists),
		.max_ticks = buckets ? within_bucket(account->max_ticks, buckets - 1) : 0,
		.outliers_dropped = account->read.dropped - account->written.dropped,
		.calls_by_gap = { lists->calls_by_gap, CALL_GAP_GROUPS },
		.slow_by_gap = { lists->slow_by_gap, CALL_GAP_GROUPS },
		.usual_ticks_by_gap = { lists->usual_ticks_by_gap, CALL_GAP_GROUPS },
		.counted_calls = account->read.counted_calls - account->written.counted_calls,
		.counters = { lists->counters, CALL_COUNTERS },
	};
	account->written = account->read;
	account->written_calls = account->calls;
	account->max_ticks = 0;
	return true;
}
