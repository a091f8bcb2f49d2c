/*
 * Each thread has a slice of the buffer, cut into the loop's streams, and goes round it from where
 * it last stopped, so that it never comes back to what a cache still holds. A trial is the bytes
 * of all threads over the time from the first one's start to the last one's end: whatever disturbs
 * it only lowers it, so the best trial is the answer.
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
	double bytes_per_s;
};

struct contest {
	const struct buffer *buffer;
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
			candidate->bytes_per_s =
				fmax(candidate->bytes_per_s,
				     trial_bytes_per_s(contest->laps, member->count));
	}
}

static int fastest_first(const void *a, const void *b)
{
	const struct candidate *first = a, *second = b;

	return COMPARE(second->bytes_per_s, first->bytes_per_s);
}

int bandwidth_measure(struct memory_peak_record *result, const struct buffer *buffer,
		      const cpu_list *cpus, uint64_t budget_ns, struct error *err)
{
	struct contest contest = { buffer, alloc_zeroed(result->threads, sizeof(struct lap)),
				   NULL };
	struct candidate candidates[LOOP_CHOICES] = { 0 };
	struct loop loops[LOOP_CHOICES];
	size_t count = loops_for(result->traffic, loops);
	uint64_t deadline_ns = clock_now_ns() + budget_ns;
	int rc = 0;

	for (size_t i = 0; i < count; i++)
		candidates[i].loop = loops[i];
	/* Every loop has a turn, and the best ones share the time that is left. */
	for (size_t turn = 0; rc == 0 && (turn < count || clock_now_ns() < deadline_ns); turn++) {
		contest.running = &candidates[turn < count ? turn : turn % FINALISTS];
		rc = team_run(cpus->items, result->threads, take_turn, &contest, err);
		if (turn + 1 >= count && (turn + 1) % FINALISTS == 0)
			qsort(candidates, count, sizeof(*candidates), fastest_first);
	}
	qsort(candidates, count, sizeof(*candidates), fastest_first);
	result->bytes_per_s = (uint64_t)candidates[0].bytes_per_s;
	result->instructions = candidates[0].loop.instructions;
	free(contest.laps);
	return rc;
}
