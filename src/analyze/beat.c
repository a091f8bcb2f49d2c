/*
 * An event is on a beat if one of its neighbours is a whole number of periods away. Comparing
 * neighbours, and not phases over the whole run, needs no exact period and forgives drift. The same
 * test a quarter, a half and three quarters of a period off the beat tells what chance would give.
 */
#include "analyze/beat.h"

#include <math.h>
#include <sys/param.h>

#define NEIGHBOURS 16
#define TOLERANCE 0.02 /* of the period */
/* A function that runs for a small part of the time misses most beats. */
#define KNOWN_PERIOD_BEATS 32
#define FOUND_PERIOD_BEATS 2

#define LEAST_EVENTS 8
#define LEAST_SHARE 0.3
#define LEAST_DEVIATIONS 4

#define MULTIPLE_SHARE 0.8

#define CANDIDATES 4
#define CANDIDATE_NEIGHBOURS 3

struct trial {
	const time_list *times;
	double period_ns;
	int beats;
};

/* How many periods away the nearest neighbour on the beat is, or 0 if there is none. */
static int partner_beats(const struct trial *trial, size_t index, int direction, double phase)
{
	const uint64_t *times = trial->times->items;

	for (size_t step = 1; step <= NEIGHBOURS; step++) {
		size_t other = index + direction * step;

		if (other >= trial->times->count)
			break;

		double periods = (double)(MAX(times[other], times[index]) -
					  MIN(times[other], times[index])) /
					 trial->period_ns -
				 phase;
		if (periods > trial->beats + TOLERANCE)
			break;
		if (periods > 0.5 && fabs(periods - round(periods)) <= TOLERANCE)
			return (int)lround(periods);
	}
	return 0;
}

static double count_partnered(const struct trial *trial, double phase)
{
	size_t count = 0;

	for (size_t i = 0; i < trial->times->count; i++)
		count += partner_beats(trial, i, 1, phase) > 0;
	return (double)count;
}

static struct beat run_trial(const struct trial *trial)
{
	double total = (double)trial->times->count, on_beat = count_partnered(trial, 0), chance = 0;

	for (int quarter = 1; quarter < 4; quarter++)
		chance = fmax(chance, count_partnered(trial, quarter / 4.0));

	double excess = on_beat - chance;
	if (excess < LEAST_EVENTS || excess < LEAST_DEVIATIONS * sqrt(chance) ||
	    excess < LEAST_SHARE * (total - chance))
		return (struct beat){ 0 };
	return (struct beat){ trial->period_ns, (size_t)lround(total * excess / (total - chance)) };
}

/* A slower beat whose period is a multiple of this one would pass its trial too. */
static bool has_shortest_steps(const time_list *times, double period_ns)
{
	struct trial trial = { times, period_ns, KNOWN_PERIOD_BEATS };
	size_t steps[KNOWN_PERIOD_BEATS + 1] = { 0 }, total = 0;

	for (size_t i = 0; i < times->count; i++) {
		int beats = partner_beats(&trial, i, 1, 0);

		steps[beats]++;
		total += beats > 0;
	}
	for (int multiple = 2; multiple <= KNOWN_PERIOD_BEATS; multiple++) {
		size_t on_multiple = 0;

		for (int beats = multiple; beats <= KNOWN_PERIOD_BEATS; beats += multiple)
			on_multiple += steps[beats];
		if ((double)on_multiple > MULTIPLE_SHARE * (double)total)
			return false;
	}
	return true;
}

struct beat beat_take(time_list *times, double period_ns)
{
	struct trial trial = { times, period_ns, KNOWN_PERIOD_BEATS };
	struct beat beat = run_trial(&trial);
	time_list rest = { 0 };

	if (!beat.events || !has_shortest_steps(times, period_ns))
		return (struct beat){ 0 };
	/* With a partner on both sides, few events of another beat are taken by chance. */
	for (size_t i = 0; i < times->count; i++)
		if (!partner_beats(&trial, i, 1, 0) || !partner_beats(&trial, i, -1, 0))
			*array_push(&rest) = times->items[i];
	array_free(times);
	*times = rest;
	return beat;
}

static int ascending(const void *left, const void *right)
{
	return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

void time_list_sort(time_list *times)
{
	array_sort(times, ascending);
}

/* The middle of the densest cluster of distances, which is then taken out. 0 if none is left. */
static double take_candidate(time_list *distances)
{
	const uint64_t *items = distances->items;
	size_t best_first = 0, best_count = 0;

	for (size_t first = 0, end = 0; first < distances->count; first++) {
		while (end < distances->count &&
		       (double)items[end] <= (double)items[first] * (1 + 2 * TOLERANCE))
			end++;
		if (end - first > best_count) {
			best_first = first;
			best_count = end - first;
		}
	}
	if (!best_count)
		return 0;

	size_t middle = best_first + best_count / 2;
	double period_ns = (double)items[middle];
	distances->count -= best_count;
	memmove(distances->items + best_first, items + best_first + best_count,
		(distances->count - best_first) * sizeof(*items));
	return period_ns;
}

struct beat beat_find(const time_list *times, double least_period_ns)
{
	time_list distances = { 0 };
	struct beat best = { 0 };

	for (size_t i = 0; i < times->count; i++)
		for (size_t k = i + 1; k < times->count && k <= i + CANDIDATE_NEIGHBOURS; k++)
			if ((double)(times->items[k] - times->items[i]) >= least_period_ns)
				*array_push(&distances) = times->items[k] - times->items[i];
	time_list_sort(&distances);

	/* Every multiple of a beat is one too, so the shortest is the answer. */
	for (int i = 0; i < CANDIDATES; i++) {
		struct trial trial = { times, take_candidate(&distances), FOUND_PERIOD_BEATS };
		struct beat beat = trial.period_ns > 0 ? run_trial(&trial) : (struct beat){ 0 };

		if (beat.events && (!best.events || beat.period_ns < best.period_ns))
			best = beat;
	}
	array_free(&distances);
	return best;
}
