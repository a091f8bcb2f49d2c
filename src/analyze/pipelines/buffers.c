/* Mempools that are exhausted, or on their way there. */
#include "analyze/pipelines/pipelines.h"
#include "analyze/report.h"

#define EXHAUSTED_PCT 10
/* A ring that has this share of an empty pool's objects is why it is empty. */
#define HELD_PCT 25

/* Bursts in flight come and go by less than this. */
#define LEAST_LEAKED 128
#define LEAST_LEAK_S 0.6
/* A new pool also falls while the queues that it serves fill for the first time. */
#define LEAST_NEW_POOL_LEAK_S 3
/* Of the fall, what rings must have gained to account for it. */
#define ACCOUNTED_PCT 50
#define DWARFING_TIMES 2

static bool may_hold(const struct ring *ring, const struct pool *pool)
{
	return ring->is.pid == pool->is.pid && ring->is.kind != RING_OF_LIBRARY;
}

static double mean_ringed(const struct pool_level *level)
{
	return ratio(level->ringed_sum, level->reads);
}

static bool is_during(const struct pool_level *level, const struct trend *trend)
{
	return level->start_ns >= trend->first_ns && level->start_ns <= trend->last_ns;
}

/* What the rings gained during the fall, as a share of it, by comparing its two halves. */
static double ringed_pct(const struct pool *pool, const struct trend *trend)
{
	uint64_t middle_ns = trend->first_ns + (trend->last_ns - trend->first_ns) / 2;
	double sums[2] = { 0 }, counts[2] = { 0 };

	array_each(level, &pool->series) {
		if (!is_during(level, trend))
			continue;
		sums[level->start_ns > middle_ns] += mean_ringed(level);
		counts[level->start_ns > middle_ns]++;
	}
	return percent(2 * (ratio(sums[1], counts[1]) - ratio(sums[0], counts[0])), trend->fall);
}

/* Rings hold the pool's objects if their swings dwarf a fall that is steady with them counted. */
static bool rings_cancel_out(const struct pool *pool, const struct trend *trend)
{
	double least = INFINITY, most = -INFINITY;

	array_each(level, &pool->series) {
		if (!is_during(level, trend))
			continue;
		least = fmin(least, mean_ringed(level));
		most = fmax(most, mean_ringed(level));
	}
	return trend->fall > 0 && most - least >= DWARFING_TIMES * trend->fall;
}

static bool is_new(const struct pool *pool, const struct report *report)
{
	uint64_t from_ns = report->timeline.origin_ns + report->run.from_ns;

	return pool->level.period.from_ns > from_ns + report->run.tick_ns * 3 / 2 ||
	       (report->run.target_kind == TARGET_COMMAND && run_has_its_start(&report->run));
}

static struct trend fall_of(const struct pool *pool, bool with_rings, const struct report *report)
{
	trend_points points = { 0 };
	size_t count = pool->series.count;

	/* It can fall no further once it is empty. */
	while (count && pool->series.items[count - 1].empty_reads)
		count--;
	for (size_t i = 0; i < count; i++) {
		const struct pool_level *level = &pool->series.items[i];
		uint64_t middle_ns = level->period.from_ns + period_ns(level->period) / 2;

		*array_push(&points) = (struct trend_point){
			level->start_ns, timeline_seconds(&report->timeline, middle_ns),
			pool_mean_free(level) + (with_rings ? mean_ringed(level) : 0)
		};
	}

	struct trend trend = trend_of(&points, LEAST_LEAKED,
				      is_new(pool, report) ? LEAST_NEW_POOL_LEAK_S : LEAST_LEAK_S);
	array_free(&points);
	return trend;
}

/*
 * Counting what waits in rings as free takes the noise out. But a ring may hold other things, so
 * neither way of counting is believed if the rings account for its fall.
 */
static void find_leak(struct pool *pool, const struct report *report)
{
	struct trend with_rings = fall_of(pool, true, report), alone = fall_of(pool, false, report);

	if (ringed_pct(pool, &with_rings) > -ACCOUNTED_PCT || rings_cancel_out(pool, &with_rings))
		pool->leak = with_rings;
	else if (ringed_pct(pool, &alone) < ACCOUNTED_PCT)
		pool->leak = alone;
}

static void find_holder(struct pool *pool, const struct pipelines *pipelines)
{
	double most = (double)pool->is.size * HELD_PCT / 100;

	array_each(ring, &pipelines->rings) {
		double used = ring_mean_used(&(*ring)->level);

		if (may_hold(*ring, pool) && used >= most && used <= (double)pool->is.size) {
			most = used;
			pool->holder = *ring;
		}
	}
}

void pipelines_judge_pools(struct pipelines *pipelines, const struct report *report)
{
	array_each(each, &pipelines->pools) {
		struct pool *pool = *each;

		find_leak(pool, report);
		pool->exhausted = pool_empty_pct(&pool->level) >= EXHAUSTED_PCT ||
				  (pool->leak.fall > 0 &&
				   pool->series.items[pool->series.count - 1].empty_reads);
		if (pool->exhausted && !pool->leak.fall)
			find_holder(pool, pipelines);
	}
}
