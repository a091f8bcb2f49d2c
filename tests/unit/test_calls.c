/* From calls on a board to records, with the calls' times made up. */
#include <sys/param.h>

#include "recording.h"

#include "collect/calls/ledger.h"
#include "collect/calls/timebase.h"
#include "hardware/events.h"

struct bench {
	struct scratch scratch;
	struct collection collection;
	struct call_board *board;
	struct ledger *ledger;
	uint64_t now_ns;
};

struct sums {
	uint64_t calls, slow_with_gaps, dropped, kept, max_ticks;
	uint64_t last_index;
};

static struct bench *bench_open(uint64_t threshold_ns)
{
	struct bench *bench = alloc_zeroed(1, sizeof(*bench));

	bench->scratch = scratch_begin(TARGET_PROCESS);
	bench->collection.writer = bench->scratch.writer;
	bench->collection.options.threshold_ns = threshold_ns;
	bench->board = alloc_check(mmap(NULL, sizeof(*bench->board), PROT_READ | PROT_WRITE,
					MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
	bench->ledger = ledger_open(&bench->collection,
				    &(struct ledger_spec){ .pid = getpid(),
							   .board = bench->board,
							   .read_ticks = clock_now_ns });
	assert_int_equal(ledger_add_function(bench->ledger, &(struct timed_function_record){ 0 }),
			 1);
	bench->now_ns = clock_now_ns();
	return bench;
}

static void call_from(struct bench *bench, pid_t tid, uint64_t ns)
{
	uint64_t key = call_key(tid, 1);
	struct call_tally *tally =
		call_board_find(bench->board, key) ?: call_board_claim(bench->board, key);
	struct call_timing timing;

	if (!tally)
		abort();
	call_prepare(tally, &timing);
	call_start(tally, &timing, bench->now_ns += 10);
	if (!call_end(tally, &timing, bench->now_ns += ns))
		return;

	struct call_entry *slow = call_board_reserve(bench->board, tally, &timing, bench->now_ns);
	if (slow)
		call_board_publish(bench->board, slow);
}

static void calls(struct bench *bench, int count, uint64_t ns)
{
	for (pid_t tid = gettid(); count > 0; count--)
		call_from(bench, tid, ns);
}

static void tick(struct bench *bench, bool is_last)
{
	timed_calls_free(&bench->collection.timed);
	ledger_tick(bench->ledger, clock_now_ns(), is_last);
}

static uint64_t total(struct counts counts)
{
	uint64_t sum = 0;

	for (size_t i = 0; i < counts.count; i++)
		sum += counts.items[i];
	return sum;
}

static void add_record(void *context, const struct record *record)
{
	struct sums *sums = context;

	if (record->type == RECORD_SLOW_CALL) {
		sums->kept++;
		sums->last_index = record->slow_call.index;
	} else if (record->type == RECORD_CALLS) {
		sums->calls += total(record->calls.durations);
		sums->slow_with_gaps += total(record->calls.slow_by_gap);
		sums->dropped += record->calls.outliers_dropped;
		sums->max_ticks = MAX(sums->max_ticks, record->calls.max_ticks);
	}
}

static struct sums bench_close(struct bench *bench)
{
	struct sums sums = { 0 };

	tick(bench, true);
	timed_calls_free(&bench->collection.timed);
	ledger_close(bench->ledger);
	scratch_finish(&bench->scratch);

	struct reader *reader = scratch_read(&bench->scratch);
	reader_events(reader, (struct time_range){ 0, UINT64_MAX }, add_record, &sums);
	reader_close(reader);
	close(bench->scratch.fd);
	munmap(bench->board, sizeof(*bench->board));
	free(bench);
	return sums;
}

TEST(only_the_planted_call_is_slow_at_any_scale)
{
	for (uint64_t usual_ns = 20; usual_ns <= 2 * NS_PER_S; usual_ns *= 10) {
		struct bench *bench = bench_open(0);

		calls(bench, 3, usual_ns);
		tick(bench, false);
		calls(bench, 1, 3 * usual_ns + 1000);
		calls(bench, 1000, usual_ns);

		struct sums sums = bench_close(bench);
		assert_int_equal(sums.calls, 1004);
		assert_int_equal(sums.kept, 1);
		assert_int_equal(sums.slow_with_gaps, 1);
		assert_int_equal(sums.last_index, 3);
		assert_int_equal(sums.max_ticks, 3 * usual_ns + 1000);
	}
}

TEST(the_threshold_recovers_from_a_burst)
{
	struct bench *bench = bench_open(0);

	calls(bench, 1000, 200);
	calls(bench, 500, 50000);
	calls(bench, 1500, 200);
	calls(bench, 1, 2000);

	struct sums sums = bench_close(bench);
	assert_in_range(sums.kept, 50, 100);
	assert_int_equal(sums.last_index, 3000);
}

TEST(a_crowded_ring_still_takes_the_worst_call)
{
	struct bench *bench = bench_open(100);

	calls(bench, 1, 1000);
	calls(bench, 2 * CALL_RING, 200);
	calls(bench, 1, 5000);

	struct sums sums = bench_close(bench);
	assert_int_equal(sums.kept, CALL_RING_CROWDED + 1);
	assert_int_equal(sums.kept + sums.dropped, sums.calls);
	assert_int_equal(sums.last_index, 2 * CALL_RING + 1);
}

TEST(the_tallies_of_ended_threads_are_used_again)
{
	struct bench *bench = bench_open(0);
	pid_t no_such_tid = 1 << 23;

	for (int round = 0; round < 6; round++) {
		for (int i = 0; i < CALL_TALLIES / 4; i++)
			call_from(bench, no_such_tid++, 200);
		tick(bench, false);
	}
	assert_int_equal(bench_close(bench).calls, 6 * CALL_TALLIES / 4);
}

TEST(a_board_full_of_rubbish_does_no_harm)
{
	struct bench *bench = bench_open(0);
	uint64_t *words = (uint64_t *)bench->board;
	size_t count = offsetof(struct call_board, tallies[64]) / sizeof(*words);
	uint64_t noise = 1;

	calls(bench, 100, 200);
	tick(bench, false);
	for (size_t i = 0; i < count; i++) {
		noise = noise * UINT64_C(6364136223846793005) + 1;
		words[i] = noise;
	}

	uint64_t key = call_key(gettid(), 1);
	*call_board_slots(bench->board, key) = key << CALL_NUMBER_BITS;
	for (size_t i = 0; i < CALL_RING; i += 2) {
		bench->board->entry_states[i] = CALL_ENTRY_PUBLISHED;
		bench->board->entries[i].key = key;
		bench->board->tallies[i % 64].key = key + (i << CALL_NUMBER_BITS);
	}
	assert_in_range(bench_close(bench).kept, 1, CALL_RING);
}

static uint64_t three_ticks_a_ns(void)
{
	return 3 * clock_now_ns() + NS_PER_S;
}

TEST(old_ticks_are_still_placed_on_the_clock)
{
	struct timebase timebase;

	timebase_init(&timebase, three_ticks_a_ns);

	uint64_t early_ns = clock_now_ns();
	for (int i = 0; i < 3 * TIMEBASE_POINTS; i++)
		timebase_advance(&timebase);
	assert_in_range(timebase_ns(&timebase, 3 * early_ns + NS_PER_S), early_ns - 500,
			early_ns + 500);
	assert_in_range(timebase_span_ns(&timebase, 3000), 999, 1001);
	assert_true(timebase_ns(&timebase, UINT64_MAX) <= clock_now_ns());
}

TEST(events_are_named_as_perf_names_them)
{
	static const char *const wrong[] = { "",    "r",   "rxyz", "r12 ", "r11112222333344445",
					     "LLC", "LLC-" };
	struct event_code code;
	struct error err;

	assert_int_equal(event_parse(&code, "branch-misses", &err), 0);
	assert_true(code.type == 0 && code.config == 5);
	assert_int_equal(event_parse(&code, "iTLB-load-misses", &err), 0);
	assert_true(code.type == 3 && code.config == 0x10004);
	assert_int_equal(event_parse(&code, "r01C2", &err), 0);
	assert_true(code.type == 4 && code.config == 0x1c2);
	for (size_t i = 0; i < LENGTH(wrong); i++)
		assert_true(event_parse(&code, wrong[i], &err) < 0);
}

TEST(a_thread_of_another_process_is_not_listed_for_tracing)
{
	struct timed_calls timed = { 0 };

	timed_calls_add_thread(&timed, getpid(), getppid());
	assert_int_equal(table_count(&timed.threads), 0);
	timed_calls_add_thread(&timed, getpid(), gettid());
	assert_int_equal(table_count(&timed.threads), 1);
	timed_calls_free(&timed);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_the_planted_call_is_slow_at_any_scale),
		cmocka_unit_test(the_threshold_recovers_from_a_burst),
		cmocka_unit_test(a_crowded_ring_still_takes_the_worst_call),
		cmocka_unit_test(the_tallies_of_ended_threads_are_used_again),
		cmocka_unit_test(a_board_full_of_rubbish_does_no_harm),
		cmocka_unit_test(a_thread_of_another_process_is_not_listed_for_tracing),
		cmocka_unit_test(old_ticks_are_still_placed_on_the_clock),
		cmocka_unit_test(events_are_named_as_perf_names_them),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
