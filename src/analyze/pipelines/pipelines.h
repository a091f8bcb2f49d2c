/* DPDK's rings and mempools: how full they are, who uses them, and which stage is behind. */
#pragma once

#include "analyze/analysis.h"
#include "analyze/pipelines/trend.h"
#include "analyze/threads.h"

/* A ring is backed up at a read if it is this full. A producer that drops leaves some room. */
#define RING_BACKED_UP_PCT 75

struct ring_level {
	uint64_t start_ns; /* in a series */
	struct period period;
	uint64_t moved[RING_ENDS];
	uint64_t reads;
	uint64_t backed_up_reads;
	double used_sum;
	uint64_t used_most;
};

enum user_basis {
	USERS_UNKNOWN,
	USERS_WATCHED,	      /* seen writing to the ring */
	USERS_BY_RATE,	      /* the one thread that receives, or sends, at the ring's rate */
	USERS_BY_ELIMINATION, /* the one busy thread that has nothing else to do */
};

struct ring_users {
	ARRAY(struct thread *) threads;
	enum user_basis basis;
};

enum ring_condition {
	RING_IDLE,
	RING_NO_STAGE, /* a port, a list of free objects, or one thread's own */
	RING_FLOWING,
	RING_BACKED_UP_AT_TIMES,
	RING_STUCK, /* full, and nothing takes from it */
	/* From here on, the threads that drain it do not keep up. */
	RING_FILLING,
	RING_HOLDS_POOL, /* it has room, but only because the buffers have run out */
	RING_BACKED_UP,
};

struct ring {
	struct ring_record is;
	const char *whose; /* to follow its name: " of 1234" among several programs, or else "" */
	struct ring_level level;
	ARRAY(struct ring_level) series;
	uint64_t used_last;
	double held; /* private: its part of what is in all rings */
	struct period backed_up_period;
	struct ring_users users[RING_ENDS];
	enum ring_condition condition;
	struct trend room; /* a steady fall in it */
	bool held_up;	   /* what drains it feeds another ring that is behind */
};

struct pool_level {
	uint64_t start_ns; /* in a series */
	struct period period;
	uint64_t reads;
	uint64_t empty_reads; /* at which some core could not have had a burst */
	double free_sum;
	double ringed_sum; /* the entries in all the program's rings at the same moments */
	uint64_t free_least, free_most;
};

struct pool {
	struct mempool_record is;
	const char *whose;	 /* as a ring's */
	struct pool_level level; /* has no reads if the free objects cannot be counted */
	ARRAY(struct pool_level) series;
	uint64_t free_first, free_last;
	uint64_t cached_last;		 /* the part of free_last that is in per-core caches */
	ARRAY(uint64_t) cached_plus_one; /* likewise, by lcore; 0 for one that has no part */
	struct trend leak;		 /* a steady fall that no ring accounts for */
	const struct ring *holder;	 /* of much of it, if it is exhausted */
	bool exhausted;
};

struct pipelines {
	ARRAY(struct ring *) rings; /* the worst first */
	ARRAY(struct pool *) pools; /* the emptiest first */

	/* Private. */
	struct table ring_table, pool_table;
	struct table ringed; /* by pid: the entries in its rings at the latest read */
};

extern const struct analysis pipelines_analysis;

/* The parts of its finish, in their order. */
void pipelines_find_users(struct pipelines *pipelines, struct report *report);
void pipelines_judge_pools(struct pipelines *pipelines, const struct report *report);
void pipelines_judge_rings(struct pipelines *pipelines, const struct report *report);

bool ring_has_user(const struct ring *ring, enum ring_end end, const struct thread *thread);

/* The worst ring that is a stage's, or NULL if the program has no pipeline. Accepts NULL. */
const struct ring *pipelines_worst_ring(const struct pipelines *pipelines);

const char *ring_condition_name(const struct ring *ring);

static inline bool ring_is_behind(const struct ring *ring)
{
	return ring && ring->condition >= RING_FILLING;
}

static inline double ring_mean_used(const struct ring_level *level)
{
	return ratio(level->used_sum, level->reads);
}

static inline double ring_used_pct(const struct ring *ring, double used)
{
	return isnan(used) ? NAN : share_pct(used, ring->is.capacity);
}

static inline double ring_backed_up_pct(const struct ring_level *level)
{
	return percent(level->backed_up_reads, level->reads);
}

static inline double ring_per_s(const struct ring_level *level, enum ring_end end)
{
	return per_second(level->moved[end], period_ns(level->period));
}

static inline double pool_mean_free(const struct pool_level *level)
{
	return ratio(level->free_sum, level->reads);
}

static inline double pool_empty_pct(const struct pool_level *level)
{
	return percent(level->empty_reads, level->reads);
}

/* NAN unless it leaks. */
static inline double pool_seconds_left(const struct pool *pool)
{
	return pool->exhausted ? NAN : ratio(pool->free_last, pool->leak.fall_per_s);
}
