#include "collect/dpdk/gaps.h"

/* This bounds the recording. The shorter ones are still counted, as stalls. */
#define KEPT_PER_TICK 32

static int longest_first(const void *left, const void *right)
{
	return COMPARE(((const struct found_gap *)right)->gap.gap_ns,
		       ((const struct found_gap *)left)->gap.gap_ns);
}

static int earliest_first(const void *left, const void *right)
{
	return COMPARE(((const struct found_gap *)left)->span.end_ns,
		       ((const struct found_gap *)right)->span.end_ns);
}

void gaps_put(struct collection *collection, found_gaps *gaps)
{
	if (gaps->count > KEPT_PER_TICK) {
		array_sort(gaps, longest_first);
		gaps->count = KEPT_PER_TICK;
	}
	array_sort(gaps, earliest_first);
	array_each(found, gaps) {
		struct record record = {
			.type = RECORD_GAP,
			.time_ns = found->span.end_ns,
			.span_ns = found->span.end_ns - found->span.start_ns,
			.gap = found->gap,
		};

		writer_put(collection->writer, &record);
		*array_push(&collection->timed.slow) = found->span;
	}
	array_free(gaps);
}
