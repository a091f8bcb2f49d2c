/* The ledger's slow calls, from the ring to their records. */
#include <sys/param.h>

#include "base/clock.h"
#include "collect/calls/books.h"

/* These bound the recording. Over them the slowest calls are kept, and the others counted. */
#define KEPT_PER_S 10000
#define KEPT_AT_ONCE 50000

#define ENTRY_FLAGS \
	(CALL_HAS_MARKER | CALL_INTERRUPTED | CALL_HAS_ARGUMENTS | CALL_HAS_COUNTERS | CALL_HAS_CPU)

_Static_assert(CALL_HAS_MARKER == (int)SLOW_CALL_HAS_MARKER &&
		       CALL_INTERRUPTED == (int)SLOW_CALL_INTERRUPTED &&
		       CALL_HAS_ARGUMENTS == (int)SLOW_CALL_HAS_ARGUMENTS &&
		       CALL_HAS_COUNTERS == (int)SLOW_CALL_HAS_COUNTERS &&
		       CALL_HAS_CPU == (int)SLOW_CALL_HAS_CPU,
	       "entries and records have the same flags");

void outliers_read(struct ledger *ledger)
{
	struct call_board *board = ledger->spec.board;
	uint64_t taken = __atomic_load_n(&board->entries_taken, __ATOMIC_ACQUIRE);

	for (size_t i = 0; i < CALL_RING; i++) {
		uint8_t *state = &board->entry_states[i];

		if (__atomic_load_n(state, __ATOMIC_ACQUIRE) != CALL_ENTRY_PUBLISHED)
			continue;
		array_push(&ledger->outliers)->entry = board->entries[i];
		__atomic_store_n(state, CALL_ENTRY_FREE, __ATOMIC_RELEASE);
	}
	__atomic_store_n(&board->entries_read, taken, __ATOMIC_RELEASE);
}

static uint64_t duration_ticks(const struct outlier *outlier)
{
	return outlier->entry.end - outlier->entry.timing.start;
}

static struct account *find_account(const struct ledger *ledger, const struct call_entry *entry)
{
	const struct call_tally *tally = call_board_find(ledger->spec.board, entry->key);
	struct account *account =
		tally ? ledger->accounts[tally - ledger->spec.board->tallies] : NULL;

	return account && account->key == entry->key ? account : NULL;
}

static uint64_t gap_ns(const struct ledger *ledger, const struct call_timing *timing)
{
	if (call_gap_group(timing) == CALL_NO_GAP)
		return 0;
	return timebase_span_ns(&ledger->timebase, timing->start - timing->previous_end) ?: 1;
}

static struct slow_span span_of(const struct ledger *ledger, const struct outlier *outlier)
{
	return (struct slow_span){ outlier->account->tid,
				   timebase_ns(&ledger->timebase, outlier->entry.timing.start),
				   timebase_ns(&ledger->timebase, outlier->entry.end),
				   gap_ns(ledger, &outlier->entry.timing), false };
}

void outliers_announce(struct ledger *ledger)
{
	size_t kept = 0;

	array_each(outlier, &ledger->outliers) {
		if (!outlier->account) {
			outlier->account = find_account(ledger, &outlier->entry);
			if (!outlier->account || outlier->entry.end <= outlier->entry.timing.start)
				continue;
			*array_push(&ledger->collection->timed.slow) = span_of(ledger, outlier);
		}
		ledger->outliers.items[kept++] = *outlier;
	}
	ledger->outliers.count = kept;
}

static void name_callee(const struct ledger *ledger, const struct outlier *outlier,
			struct slow_call_record *call)
{
	size_t index = (size_t)outlier->entry.callee - 1;

	if (index >= ledger->callees.count || !ledger->callees.items[index].name)
		return;
	call->callee = ledger->callees.items[index].name;
	call->callee_ns = timebase_span_ns(
		&ledger->timebase, MIN(outlier->entry.callee_ticks, duration_ticks(outlier)));
	if (ledger->callees.items[index].is_syscall)
		call->flags |= SLOW_CALL_CALLEE_IS_SYSCALL;
}

static void put(struct ledger *ledger, const struct outlier *outlier)
{
	const struct call_entry *entry = &outlier->entry;
	struct slow_span span = span_of(ledger, outlier);
	struct record record = {
		.type = RECORD_SLOW_CALL,
		.time_ns = span.end_ns,
		.span_ns = span.end_ns - span.start_ns,
		.slow_call = {
			.function = ledger_function(ledger, entry->key)->id,
			.tid = span.tid,
			.index = entry->timing.index,
			.cpu = entry->cpu,
			.gap_ns = span.gap_ns,
			.flags = entry->flags & ENTRY_FLAGS,
			.caller = callers_at(ledger->callers, entry->return_address),
		},
	};
	struct slow_call_record *call = &record.slow_call;

	if (!ledger->collection->options.call_arguments)
		call->flags &= ~SLOW_CALL_HAS_ARGUMENTS;
	if (call->flags & SLOW_CALL_HAS_ARGUMENTS)
		call->arguments = (struct counts){ entry->arguments, CALL_ARGUMENTS };
	if (call->flags & SLOW_CALL_HAS_COUNTERS)
		call->counters = (struct counts){ entry->counters, ledger->spec.counter_count };
	name_callee(ledger, outlier, call);
	writer_put(ledger->collection->writer, &record);
}

static int worst_first(const void *left, const void *right)
{
	return COMPARE(((const struct outlier *)right)->times_threshold,
		       ((const struct outlier *)left)->times_threshold);
}

static int earliest_first(const void *left, const void *right)
{
	return COMPARE(((const struct outlier *)left)->entry.end,
		       ((const struct outlier *)right)->entry.end);
}

static void keep_within_allowance(struct ledger *ledger, outlier_list *slow, uint64_t now_ns)
{
	uint64_t earned = (now_ns - ledger->ticked_ns) / (NS_PER_S / KEPT_PER_S);

	ledger->allowance_used -= MIN(earned, ledger->allowance_used);

	size_t allowed = KEPT_AT_ONCE - ledger->allowance_used;

	if (slow->count > allowed)
		array_sort(slow, worst_first);
	while (slow->count > allowed)
		account_drop(slow->items[--slow->count].account);
	ledger->allowance_used += slow->count;
}

void outliers_put(struct ledger *ledger, uint64_t now_ns)
{
	outlier_list slow = { 0 }, undecided = { 0 };

	array_each(outlier, &ledger->outliers) {
		const struct call_entry *entry = &outlier->entry;
		uint64_t hindsight_ticks = ledger_function(ledger, entry->key)->hindsight_ticks;

		outlier->times_threshold =
			(double)duration_ticks(outlier) / (double)(hindsight_ticks ?: 1);
		if (!hindsight_ticks && undecided.count < CALL_RING)
			*array_push(&undecided) = *outlier;
		else if (entry->timing.index < WARM_UP_CALLS && outlier->times_threshold <= 1)
			account_acquit(outlier->account, &entry->timing, entry->end);
		else
			*array_push(&slow) = *outlier;
	}
	array_free(&ledger->outliers);
	ledger->outliers = undecided;

	keep_within_allowance(ledger, &slow, now_ns);
	array_sort(&slow, earliest_first);
	callers_tick(ledger->callers);
	array_each(outlier, &slow)
		put(ledger, outlier);
	array_free(&slow);
}
