/* The collector's own copy of one tally, and how much of it has gone into records. */
#pragma once

#include <sys/types.h>

#include "probe/calls/tally.h"
#include "recording/record.h"

struct account {
	uint64_t key;
	pid_t tid;	     /* as we know it */
	bool has_ended;	     /* its thread had, before the latest reading */
	uint64_t written_ns; /* the end of its last record */
	uint64_t threshold_ticks;
	uint64_t calls;

	/* Private. */
	uint64_t last_end;
	uint64_t max_ticks;
	uint64_t written_calls;
	struct call_counts read;
	struct call_counts written;
};

/* Room for the lists that a calls_record points to. */
struct account_lists {
	uint64_t durations[HISTOGRAM_BUCKETS];
	uint64_t calls_by_gap[CALL_GAP_GROUPS];
	uint64_t slow_by_gap[CALL_GAP_GROUPS];
	uint64_t usual_ticks_by_gap[CALL_GAP_GROUPS];
	uint64_t counters[CALL_COUNTERS];
};

/* Catches up with the tally. Adds the new calls to a histogram, and returns their number. */
uint64_t account_read(struct account *account, struct call_tally *tally, uint64_t *durations);

/* A call that the tally took for slow was not. */
void account_acquit(struct account *account, const struct call_timing *call, uint64_t end);

/* A slow call is not being kept whole. */
void account_drop(struct account *account);

/* Fills in the counts of what is new since this last returned true. */
bool account_take(struct account *account, struct calls_record *record,
		  struct account_lists *lists);
