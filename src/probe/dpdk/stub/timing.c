/*
 * Timing polls without reading the clock for each, which would cost more than an empty poll does.
 *
 * Each bucket learns how long its polls usually take, and every poll takes that off its thread's
 * countdown. So the TSC is read about once in CLOCK_STRIDE_CYCLES, whether that is a thousand empty
 * polls or one slow burst. Time that the countdown cannot account for is a stall.
 *
 * During one short window in each period the TSC is read for every poll. Windows are placed by the
 * clock alone, at random, and a poll is timed if it begins in one, however long it then takes. That
 * gives every poll the same chance.
 */
#include "probe/dpdk/stub/stub.h"

#define PERIOD_CYCLES (UINT64_C(1) << 22)
#define WINDOW_CYCLES (PERIOD_CYCLES / 64)
#define LEARNING_POLLS 4

/* What looks like a stall may be work that has become slower. Timing a few polls will tell. */
#define POLLS_CHECKED_AFTER_STALL 32

/* Returns 0 inside a window. */
static uint64_t cycles_to_window(uint64_t now_tsc)
{
	uint64_t random = now_tsc / PERIOD_CYCLES * UINT64_C(0x9e3779b97f4a7c15);

	random = (random ^ random >> 32) * UINT64_C(0xd6e8feb86659fd93) >> 32;

	uint64_t start = random % (PERIOD_CYCLES / WINDOW_CYCLES) * WINDOW_CYCLES;
	uint64_t phase = now_tsc % PERIOD_CYCLES;

	if (phase < start)
		return start - phase;
	return phase < start + WINDOW_CYCLES ? 0 : PERIOD_CYCLES - phase;
}

static int64_t clamp(int64_t value, int64_t least, int64_t most)
{
	if (value < least)
		return least;
	return value > most ? most : value;
}

/* One stall moves the mean only a little, but work that has become slower soon carries it along. */
static void learn(struct dpdk_bucket *bucket, int64_t cycles)
{
	int64_t usual = bucket->usual_cycles;

	if (bucket->learned) {
		cycles = clamp(cycles, 0, DPDK_STALL_TIMES_USUAL * usual + CLOCK_STRIDE_CYCLES);
		cycles = usual + (cycles - usual) / LEARNING_POLLS;
	}
	bucket->usual_cycles = clamp(cycles, 1, UINT32_MAX);
	bucket->learned = true;
}

static void log_stall(struct dpdk_counter *counter, uint64_t cycles, int64_t elapsed_cycles)
{
	uint64_t number = __atomic_fetch_add(&shared()->stalls_logged, 1, __ATOMIC_RELAXED);
	struct dpdk_stall *stall = &shared()->stall_log[number % DPDK_STALL_LOG];

	stall->cycles = cycles;
	stall->counter_number = counter - shared()->counters;
	stall->from_tsc = counter->clock->read_tsc;
	stall->to_tsc = stall->from_tsc + elapsed_cycles;
	store(stall->serial, number + 1);
	counter->totals.stall_cycles += cycles;
	counter->totals.stalls++;
}

static void account(struct dpdk_counter *counter, int64_t elapsed_cycles)
{
	struct dpdk_clock *clock = counter->clock;
	struct dpdk_bucket *last = clock->last_poll;
	bool exact = clock->allowed_cycles == 0;
	/* If there were polls before the last, they are taken to have been as usual. */
	int64_t cycles = elapsed_cycles -
			 (clock->allowed_cycles - clock->countdown_cycles - last->usual_cycles);

	if (cycles > (int64_t)dpdk_stall_threshold(last->learned ? last->usual_cycles : 0)) {
		/* A slow first poll may be a stall or may be the work: it counts as neither. */
		if (last->learned)
			log_stall(counter, cycles, elapsed_cycles);
		clock->polls_to_check = POLLS_CHECKED_AFTER_STALL;
	} else if (clock->in_window && cycles > 0) {
		last->timed_cycles += cycles;
		last->timed_polls++;
	}
	/* An estimate may not go low: that would stretch the stride, and the next window be missed.
	 */
	if (exact || last->usual_cycles >= CLOCK_STRIDE_CYCLES)
		learn(last, exact ? cycles : clamp(cycles, CLOCK_STRIDE_CYCLES / 2, INT64_MAX));
}

void whystall_read_clock(struct dpdk_counter *counter)
{
	struct dpdk_clock *clock = counter->clock;
	uint64_t now_tsc = __builtin_ia32_rdtsc();
	uint64_t wait_cycles = cycles_to_window(now_tsc);
	uint32_t session = load(shared()->session);

	stub_check_lease(now_tsc);
	if (clock->session == session && clock->last_poll)
		account(counter, (int64_t)(now_tsc - clock->read_tsc));
	clock->pass = counter->tid;
	clock->session = session;
	clock->read_tsc = now_tsc;
	clock->in_window = wait_cycles == 0;
	clock->allowed_cycles = clamp((int64_t)wait_cycles, 0, CLOCK_STRIDE_CYCLES);
	if (clock->polls_to_check) {
		clock->polls_to_check--;
		clock->allowed_cycles = 0;
	}
	clock->countdown_cycles = clock->allowed_cycles;
}
