/*
 * Which rings join the stages of a pipeline, and which of those are behind. A thread that drains a
 * ring spins as hard when it is idle as when it is saturated, so the sign is what waits for it.
 */
#include "analyze/pipelines/pipelines.h"
#include "analyze/report.h"

/* Shares of the reads at which it was backed up. */
#define BEHIND_PCT 50
#define AT_TIMES_PCT 5

/* A ring that carries less than this is for messages. */
#define LEAST_ENTRIES 100
/* One burst fills a smaller one. */
#define LEAST_CAPACITY 63

#define LEAST_FILLING_ENTRIES 512
#define LEAST_FILLING_S 0.6

/* Of its polls, at least. A poller that has time to find its port empty is keeping up. */
#define SPARE_POLLS_PCT 50

static bool joins(const struct ring *ring, enum ring_end end, const struct ring *other,
		  enum ring_end other_end)
{
	array_each(thread, &ring->users[end].threads)
		if (ring_has_user(other, other_end, *thread))
			return true;
	return false;
}

/* Programs keep their own free objects in rings, which are full when all is well. */
static bool is_free_list(const struct pipelines *pipelines, const struct ring *ring)
{
	const struct ring_users *drainers = &ring->users[RING_DRAINS];
	bool own = drainers->basis == USERS_WATCHED, spare = own;

	array_each(thread, &drainers->threads) {
		const struct poller *poller = (*thread)->poller;

		own &= ring_has_user(ring, RING_FEEDS, *thread);
		spare &= poller && polls_spin_pct(&poller->counts) >= SPARE_POLLS_PCT &&
			 poller->counts.packets;
	}
	if (own || !spare || !(ring_backed_up_pct(&ring->level) >= BEHIND_PCT))
		return own;
	/* Objects go round: from a poller, through a ring that keeps up, and back by this one. */
	array_each(other, &pipelines->rings)
		if (*other != ring && joins(ring, RING_DRAINS, *other, RING_FEEDS) &&
		    ring_backed_up_pct(&(*other)->level) < BEHIND_PCT)
			return true;
	return false;
}

static struct trend fall_in_room(const struct ring *ring, const struct timeline *timeline)
{
	trend_points points = { 0 };

	array_each(level, &ring->series)
		*array_push(&points) =
			(struct trend_point){ level->start_ns,
					      timeline_seconds(timeline, level->period.to_ns),
					      (double)ring->is.capacity - ring_mean_used(level) };

	struct trend trend = trend_of(&points, LEAST_FILLING_ENTRIES, LEAST_FILLING_S);
	array_free(&points);
	return trend;
}

static bool holds_pool(const struct pipelines *pipelines, const struct ring *ring)
{
	array_each(pool, &pipelines->pools)
		if ((*pool)->holder == ring && (*pool)->is.flags & MEMPOOL_OF_MBUFS)
			return true;
	return false;
}

static bool is_stuck(const struct pipelines *pipelines, const struct ring *ring)
{
	size_t count = ring->series.count;

	for (size_t i = count / 2; i < count; i++)
		if (ring->series.items[i].moved[RING_DRAINS])
			return false;
	return ring_used_pct(ring, ring->used_last) >= RING_BACKED_UP_PCT ||
	       holds_pool(pipelines, ring);
}

static enum ring_condition judge(const struct pipelines *pipelines, struct ring *ring,
				 const struct timeline *timeline)
{
	double backed_up_pct = ring_backed_up_pct(&ring->level);
	const uint64_t *moved = ring->level.moved;

	if (ring->is.kind != RING_OF_PROGRAM || is_free_list(pipelines, ring))
		return moved[RING_FEEDS] || moved[RING_DRAINS] ? RING_NO_STAGE : RING_IDLE;
	if (ring->is.capacity >= LEAST_CAPACITY && is_stuck(pipelines, ring))
		return RING_STUCK;
	if (moved[RING_FEEDS] < LEAST_ENTRIES && moved[RING_DRAINS] < LEAST_ENTRIES)
		return RING_IDLE;
	if (ring->is.capacity < LEAST_CAPACITY)
		return RING_NO_STAGE;
	if (backed_up_pct >= BEHIND_PCT)
		return RING_BACKED_UP;
	if (holds_pool(pipelines, ring))
		return RING_HOLDS_POOL;
	ring->room = fall_in_room(ring, timeline);
	if (ring->room.fall > 0)
		return RING_FILLING;
	return backed_up_pct >= AT_TIMES_PCT ? RING_BACKED_UP_AT_TIMES : RING_FLOWING;
}

void pipelines_judge_rings(struct pipelines *pipelines, const struct report *report)
{
	array_each(ring, &pipelines->rings)
		(*ring)->condition = judge(pipelines, *ring, &report->timeline);

	/* A stage that waits for room in the next one's ring lets its own fill. */
	array_each(ring, &pipelines->rings)
		array_each(next, &pipelines->rings)
			if (*next != *ring && ring_is_behind(*ring) && ring_is_behind(*next))
				(*ring)->held_up |= joins(*ring, RING_DRAINS, *next, RING_FEEDS);
}

const struct ring *pipelines_worst_ring(const struct pipelines *pipelines)
{
	if (pipelines)
		array_each(ring, &pipelines->rings)
			if ((*ring)->condition >= RING_FLOWING && (*ring)->condition != RING_STUCK)
				return *ring;
	return NULL;
}

const char *ring_condition_name(const struct ring *ring)
{
	static const char *const names[] = {
		[RING_IDLE] = "idle",
		[RING_NO_STAGE] = "no stage",
		[RING_FLOWING] = "flowing",
		[RING_BACKED_UP_AT_TIMES] = "full at times",
		[RING_STUCK] = "not drained",
		[RING_FILLING] = "filling",
		[RING_HOLDS_POOL] = "holds the pool",
		[RING_BACKED_UP] = "backed up",
	};

	return ring->is.kind == RING_OF_PORT ? "port" : names[ring->condition];
}
