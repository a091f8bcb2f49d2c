/*
 * Splitting from the top down misses two odd seconds in an hour: no single cut sets them apart, so
 * the best cut is one that noise offers. This works from the bottom up instead. Every step starts
 * as a stretch of its own, and the two neighbours that are most alike are joined, again and again,
 * for as long as there are any that are not distinct.
 *
 * Neighbours are distinct if both are long enough, and a signal differs between them by an amount
 * that both matters and is beyond its noise. The first test ignores slow drift, and makes a ramp a
 * few stairs. The second ignores a signal that flaps.
 */
#include "analyze/phases/split.h"

#include <math.h>
#include <stdint.h>

/* Times the logarithm of the number of steps, since a longer run has more chances of a fluke. */
#define SIGNIFICANT_VARIANCES 4
#define NO_PART SIZE_MAX

/* Lower ranks are joined first. */
enum rank {
	RANK_ALIKE,
	RANK_DISTINCT,
	RANK_URGENT,
};

/* A stretch in the making, kept at the index of its first step. */
struct part {
	size_t count; /* 0 once it has joined the one before */
	size_t previous;
	float sums[SPLIT_SIGNALS], readings[SPLIT_SIGNALS];
	bool is_mixed;
};

/* It is out of date if either part has grown since. */
struct join {
	uint32_t left, left_count, right_count;
	enum rank rank;
	float cost;
};

struct splitter {
	struct split_rules rules;
	struct part *parts;
	size_t steps;
	double noise[SPLIT_SIGNALS];
	ARRAY(struct join) heap;
};

static bool comes_before(const struct join *a, const struct join *b)
{
	return a->rank != b->rank ? a->rank < b->rank : a->cost < b->cost;
}

static void heap_push(struct splitter *splitter, struct join join)
{
	size_t at = splitter->heap.count;

	(void)array_push(&splitter->heap);

	struct join *joins = splitter->heap.items;
	for (; at && comes_before(&join, &joins[(at - 1) / 2]); at = (at - 1) / 2)
		joins[at] = joins[(at - 1) / 2];
	joins[at] = join;
}

static struct join heap_pop(struct splitter *splitter)
{
	struct join *joins = splitter->heap.items;
	size_t count = --splitter->heap.count, at = 0;
	struct join first = joins[0], last = joins[count];

	for (size_t child = 1; child < count; at = child, child = 2 * at + 1) {
		child += child + 1 < count && comes_before(&joins[child + 1], &joins[child]);
		if (!comes_before(&joins[child], &last))
			break;
		joins[at] = joins[child];
	}
	joins[at] = last;
	return first;
}

/* From the differences between successive steps, which a lasting change hardly adds to. */
static double variance_of(const struct split_step *steps, size_t count, size_t signal)
{
	double squares = 0, pairs = 0;

	for (size_t i = 1; i < count; i++) {
		double change = steps[i].signals[signal] - steps[i - 1].signals[signal];

		if (!isnan(change)) {
			squares += change * change;
			pairs++;
		}
	}
	return pairs ? squares / (2 * pairs) : 0;
}

static double mean_of(const struct part *part, size_t signal)
{
	double readings = part->readings[signal];

	return 2 * readings >= (double)part->count ? part->sums[signal] / readings : NAN;
}

static void offer_join(struct splitter *splitter, size_t index)
{
	if (index == NO_PART || index + splitter->parts[index].count == splitter->steps)
		return;

	const struct split_rules *rules = &splitter->rules;
	const struct part *left = &splitter->parts[index], *right = left + left->count;
	bool are_long = left->count >= rules->least_steps && right->count >= rules->least_steps;
	double weight = 1 / (1 / (double)left->count + 1 / (double)right->count), distance = 0;
	struct join join = { index, left->count, right->count, .rank = RANK_ALIKE };

	for (size_t signal = 0; signal < SPLIT_SIGNALS; signal++) {
		double square = pow(mean_of(left, signal) - mean_of(right, signal), 2);
		enum rank rank = rules->urgent_signals >> signal & 1 ? RANK_URGENT : RANK_DISTINCT;

		distance += isnan(square) ? 0 : square;
		if (are_long && square >= 1 && square * weight >= splitter->noise[signal] &&
		    rank > join.rank)
			join.rank = rank;
	}
	join.cost = (float)(distance * weight);
	heap_push(splitter, join);
}

static bool is_current(const struct splitter *splitter, struct join join)
{
	const struct part *left = &splitter->parts[join.left];

	return left->count == join.left_count && left[left->count].count == join.right_count;
}

static void make_join(struct splitter *splitter, struct join join)
{
	struct part *left = &splitter->parts[join.left], *right = left + left->count;

	for (size_t signal = 0; signal < SPLIT_SIGNALS; signal++) {
		left->sums[signal] += right->sums[signal];
		left->readings[signal] += right->readings[signal];
	}
	left->is_mixed |= right->is_mixed || join.rank != RANK_ALIKE;
	left->count += right->count;
	right->count = 0;
	if (join.left + left->count < splitter->steps)
		left[left->count].previous = join.left;
	offer_join(splitter, left->previous);
	offer_join(splitter, join.left);
}

static void begin(struct splitter *splitter, const struct split_step *steps)
{
	for (size_t signal = 0; signal < SPLIT_SIGNALS; signal++)
		splitter->noise[signal] = SIGNIFICANT_VARIANCES * log((double)splitter->steps) *
					  variance_of(steps, splitter->steps, signal);
	for (size_t i = 0; i < splitter->steps; i++) {
		struct part *part = &splitter->parts[i];

		*part = (struct part){ .count = 1, .previous = i ? i - 1 : NO_PART };
		for (size_t signal = 0; signal < SPLIT_SIGNALS; signal++) {
			if (!isnan(steps[i].signals[signal])) {
				part->sums[signal] = steps[i].signals[signal];
				part->readings[signal] = 1;
			}
		}
		offer_join(splitter, part->previous);
	}
}

static stretch_list list_stretches(const struct splitter *splitter)
{
	stretch_list list = { 0 };

	for (size_t i = 0; i < splitter->steps; i += splitter->parts[i].count) {
		const struct part *part = &splitter->parts[i];
		struct stretch *stretch = array_push(&list);

		*stretch = (struct stretch){ i, part->count, .is_mixed = part->is_mixed };
		for (size_t signal = 0; signal < SPLIT_SIGNALS; signal++)
			stretch->means[signal] = mean_of(part, signal);
	}
	return list;
}

stretch_list split_steps(const struct split_step *steps, size_t count, struct split_rules rules)
{
	struct splitter splitter = { rules, alloc_zeroed(count, sizeof(struct part)),
				     .steps = count };

	begin(&splitter, steps);
	for (size_t parts = count; splitter.heap.count;) {
		struct join join = heap_pop(&splitter);

		if (!is_current(&splitter, join))
			continue;
		if (join.rank != RANK_ALIKE && parts <= rules.most_stretches)
			break;
		make_join(&splitter, join);
		parts--;
	}

	stretch_list list = list_stretches(&splitter);
	array_free(&splitter.heap);
	free(splitter.parts);
	return list;
}
