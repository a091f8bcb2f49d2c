/*
 * Each thread has a slice of the buffer, cut into the loop's streams, and goes round it from where
 * it last stopped, so that it never comes back to what a cache still holds. A trial is the bytes
 * of all threads over the time from the first one's start to the last one's end. The answer is
 * the median trial of the fastest loop: a rate that lasts, and that a few disturbed trials leave
 * alone.
 */
#include "collect/memory/bandwidth.h"

#include <sys/param.h>

#include "base/clock.h"
#include "base/units.h"
#include "collect/memory/loops.h"

#define CHUNK_BYTES ((size_t)64 * 1024)
/* Keeps streams from meeting in the same cache sets and DRAM banks. */
#define STAGGER_BYTES ((size_t)17 * 64)
#define TRIAL_NS (10 * NS_PER_MS)
/* In a turn, the first trial clears the caches of what the loop before left, and does not count. */
#define TURN_TRIALS 3
#define FINALISTS 2

struct lap {
	uint64_t from_ns, to_ns, bytes;
	double position; /* in its streams, from 0 to 1 */
};

struct candidate {
	struct loop loop;
	ARRAY(double) trials;
	double bytes_per_s; /* their median */
};

struct contest {
	const struct buffer *buffer;
	const int *cpus;
	size_t threads;
	struct lap *laps;
	struct candidate *running;
};

static char *slice_of(const struct buffer *buffer, const struct member *member, size_t *bytes)
{
	*bytes = buffer->bytes / member->count / CHUNK_BYTES * CHUNK_BYTES;
	return buffer->start + member->index * *bytes;
}

static void fill(const struct member *member)
{
	const struct buffer *buffer = member->context;
	struct loop loops[LOOP_CHOICES];
	size_t bytes;
	char *slice = slice_of(buffer, member, &bytes);

	if (member->index + 1 == member->count)
		bytes = buffer->start + buffer->bytes - slice;
	loops_for(TRAFFIC_WRITE, loops);
	loops[0].run(slice, NULL, NULL, NULL, bytes);
}

int bandwidth_fill(const struct buffer *buffer, const cpu_list *cpus, struct error *err)
{
	return team_run(cpus->items, cpus->count, fill, (void *)buffer, err);
}

static void run_lap(struct lap *lap, const struct loop *loop, char *slice, size_t slice_bytes)
{
	size_t chunks = slice_bytes / loop->streams / CHUNK_BYTES - 1;
	size_t stride = chunks * CHUNK_BYTES + STAGGER_BYTES;
	size_t next = (size_t)(lap->position * (double)chunks);
	uint64_t from_ns = clock_now_ns(), now_ns, bytes = 0;

	do {
		char *streams[LOOP_STREAMS] = { 0 };

		for (size_t i = 0; i < loop->streams; i++)
			streams[i] = slice + i * stride + next * CHUNK_BYTES;
		loop->run(streams[0], streams[1], streams[2], streams[3], CHUNK_BYTES);
		bytes += loop->streams * CHUNK_BYTES;
		next = (next + 1) % chunks;
		now_ns = clock_now_ns();
	} while (now_ns - from_ns < TRIAL_NS);
	*lap = (struct lap){ from_ns, now_ns, bytes, ((double)next + 0.5) / (double)chunks };
}

static double trial_bytes_per_s(const struct lap *laps, size_t count)
{
	struct lap all = { .from_ns = UINT64_MAX };

	for (size_t i = 0; i < count; i++) {
		all.from_ns = MIN(all.from_ns, laps[i].from_ns);
		all.to_ns = MAX(all.to_ns, laps[i].to_ns);
		all.bytes += laps[i].bytes;
	}
	return per_second(all.bytes, all.to_ns - all.from_ns);
}

static int compare_rates(const void *a, const void *b)
{
	return COMPARE(*(const double *)a, *(const double *)b);
}

static void add_trial(struct candidate *candidate, double bytes_per_s)
{
	*array_push(&candidate->trials) = bytes_per_s;
	array_sort(&candidate->trials, compare_rates);

	const double *rates = candidate->trials.items;
	size_t count = candidate->trials.count;
	candidate->bytes_per_s = (rates[(count - 1) / 2] + rates[count / 2]) / 2;
}

static void take_turn(const struct member *member)
{
	struct contest *contest = member->context;
	struct candidate *candidate = contest->running;
	size_t bytes;
	char *slice = slice_of(contest->buffer, member, &bytes);

	for (int trial = 0; trial < TURN_TRIALS; trial++) {
		pthread_barrier_wait(member->barrier);
		run_lap(&contest->laps[member->index], &candidate->loop, slice, bytes);
		pthread_barrier_wait(member->barrier);
		if (member->index == 0 && trial > 0)
			add_trial(candidate, trial_bytes_per_s(contest->laps, member->count));
	}
}

static int fastest_first(const void *a, const void *b)
{
	const struct candidate *first = a, *second = b;

	return COMPARE(second->bytes_per_s, first->bytes_per_s);
}

static int run_round(struct contest *contest, struct candidate *candidates, size_t count,
		     struct error *err)
{
	int rc = 0;

	for (size_t i = 0; i < count && rc == 0; i++) {
		contest->running = &candidates[i];
		rc = team_run(contest->cpus, contest->threads, take_turn, contest, err);
	}
	return rc;
}

int bandwidth_measure(struct memory_peak_record *result, const struct buffer *buffer,
		      const cpu_list *cpus, uint64_t budget_ns, struct error *err)
{
	struct contest contest = {
		.buffer = buffer,
		.cpus = cpus->items,
		.threads = result->threads,
		.laps = alloc_zeroed(result->threads, sizeof(struct lap)),
	};
	struct candidate candidates[LOOP_CHOICES] = { 0 };
	struct loop loops[LOOP_CHOICES];
	size_t count = loops_for(result->traffic, loops);
	uint64_t deadline_ns = clock_now_ns() + budget_ns;

	for (size_t i = 0; i < count; i++)
		candidates[i].loop = loops[i];

	/* Every loop has a turn, and the best ones of the moment share the time that is left. */
	int rc = run_round(&contest, candidates, count, err);
	size_t entrants = count;
	while (rc == 0 && clock_now_ns() < deadline_ns) {
		qsort(candidates, count, sizeof(*candidates), fastest_first);
		entrants = MIN(count, FINALISTS);
		rc = run_round(&contest, candidates, entrants, err);
	}
	qsort(candidates, entrants, sizeof(*candidates), fastest_first);
	result->bytes_per_s = (uint64_t)candidates[0].bytes_per_s;
	result->instructions = candidates[0].loop.instructions;
	for (size_t i = 0; i < count; i++)
		array_free(&candidates[i].trials);
	free(contest.laps);
	return rc;
}
