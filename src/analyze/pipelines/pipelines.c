#include "analyze/pipelines/pipelines.h"

#include <inttypes.h>
#include <sys/param.h>

#include "analyze/report.h"
#include "base/histogram.h"
#include "recording/judgements.h"

#define SMALL_POOL_SHARE 16

struct key {
	uint64_t pid;
	char name[64];
};

static struct pipelines *pipelines_of(struct report *report)
{
	if (!report->pipelines)
		report->pipelines = alloc_zeroed(1, sizeof(*report->pipelines));
	return report->pipelines;
}

static struct key key_of(uint64_t pid, const char *name)
{
	struct key key = { .pid = pid };

	memcpy(key.name, name, strnlen(name, sizeof(key.name)));
	return key;
}

static void *find(const struct table *table, uint64_t pid, const char *name)
{
	struct key key = key_of(pid, name);

	return table_find(table, &key, sizeof(key));
}

static struct ring *ring_of(struct report *report, uint64_t pid, const char *name)
{
	struct key key = key_of(pid, name);
	struct ring *ring =
		table_get(&pipelines_of(report)->ring_table, &key, sizeof(key), sizeof(*ring));

	if (!ring->is.name)
		ring->is.name = arena_string(&report->strings, name);
	return ring;
}

static void describe_ring(struct report *report, struct ring_record said)
{
	struct ring *ring = ring_of(report, said.pid, said.name);

	said.name = ring->is.name;
	ring->is = said;
}

static struct pool *pool_of(struct report *report, uint64_t pid, const char *name)
{
	struct key key = key_of(pid, name);
	struct pool *pool =
		table_get(&pipelines_of(report)->pool_table, &key, sizeof(key), sizeof(*pool));

	if (!pool->is.name)
		pool->is.name = arena_string(&report->strings, name);
	return pool;
}

static void describe_pool(struct report *report, struct mempool_record said)
{
	struct pool *pool = pool_of(report, said.pid, said.name);

	said.name = pool->is.name;
	pool->is = said;
}

bool ring_has_user(const struct ring *ring, enum ring_end end, const struct thread *thread)
{
	array_each(user, &ring->users[end].threads)
		if (*user == thread)
			return true;
	return false;
}

static void take_user(struct report *report, const struct ring_thread_record *seen)
{
	struct ring *ring = ring_of(report, seen->pid, seen->name);
	struct thread *thread = threads_get(&report->threads, seen->tid);

	if (seen->end >= RING_ENDS || ring_has_user(ring, seen->end, thread))
		return;
	*array_push(&ring->users[seen->end].threads) = thread;
	ring->users[seen->end].basis = USERS_WATCHED;
}

static void add_reads(struct ring_level *level, const struct ring *ring, uint64_t used,
		      uint64_t reads)
{
	level->reads += reads;
	level->backed_up_reads += ring_used_pct(ring, used) >= RING_BACKED_UP_PCT ? reads : 0;
}

/* Returns whether it was backed up at any read. */
static bool add_to_ring(struct ring_level *level, const struct ring *ring,
			const struct record *record)
{
	const struct ring_counts_record *counts = &record->ring_counts;
	uint64_t before = level->backed_up_reads;

	period_add(&level->period, record);
	level->moved[RING_FEEDS] += counts->enqueued;
	level->moved[RING_DRAINS] += counts->dequeued;
	for (size_t i = 0; !record->readings && i < counts->used_plus_one.count; i++) {
		uint64_t used = MIN(counts->used_plus_one.items[i] - 1, ring->is.capacity);

		add_reads(level, ring, used, 1);
		level->used_sum += (double)used;
		level->used_most = MAX(level->used_most, used);
	}
	for (size_t i = 0; i < MIN(counts->reads_by_used.count, HISTOGRAM_BUCKETS); i++)
		add_reads(level, ring, histogram_floor(i), counts->reads_by_used.items[i]);
	level->used_sum += (double)counts->used_sum;
	level->used_most = MAX(level->used_most, MIN(counts->used_most, ring->is.capacity));
	return level->backed_up_reads > before;
}

static double *ringed(struct report *report, uint64_t pid)
{
	return table_get(&pipelines_of(report)->ringed, &pid, sizeof(pid), sizeof(double));
}

static void take_ring_counts(struct report *report, const struct record *record)
{
	const struct ring_counts_record *counts = &record->ring_counts;
	struct ring *ring = find(&pipelines_of(report)->ring_table, counts->pid, counts->name);
	struct counts used = counts->used_plus_one;

	if (!ring || !used.count)
		return;
	add_to_ring(series_at(&ring->series, &report->timeline, record), ring, record);
	if (add_to_ring(&ring->level, ring, record))
		period_add(&ring->backed_up_period, record);

	ring->used_last = MIN(used.items[used.count - 1] - 1, ring->is.capacity);

	uint64_t reads = counts_sum_from(counts->reads_by_used, 0);
	double held = reads ? ratio(counts->used_sum, reads) : (double)ring->used_last;
	if (ring->is.kind != RING_OF_LIBRARY)
		*ringed(report, counts->pid) += held - ring->held;
	ring->held = held;
}

static bool is_empty(const struct pool *pool, const struct mempool_counts_record *counts)
{
	return tick_scarcest_objects(counts) <
	       MAX(MIN(MEMPOOL_BURST_OBJECTS, pool->is.size / SMALL_POOL_SHARE), 1);
}

/* The field of a merged record; for any other, what it has just read. */
static uint64_t free_objects(const struct pool *pool, const struct record *record, uint64_t merged)
{
	return record->readings ? MIN(merged, pool->is.size) : pool->free_last;
}

static void add_to_pool(struct pool_level *level, const struct pool *pool,
			const struct record *record)
{
	const struct mempool_counts_record *counts = &record->mempool_counts;
	uint64_t least = free_objects(pool, record, counts->free_least);
	uint64_t reads = record_readings(record);

	period_add(&level->period, record);
	level->free_least = level->reads ? MIN(level->free_least, least) : least;
	level->free_most = MAX(level->free_most, free_objects(pool, record, counts->free_most));
	level->free_sum += (double)(record->readings ? MIN(counts->free_sum, reads * pool->is.size)
						     : pool->free_last);
	level->reads += reads;
	level->empty_reads += is_empty(pool, counts) ? reads : 0;
}

static void take_pool_counts(struct report *report, const struct record *record)
{
	const struct mempool_counts_record *counts = &record->mempool_counts;
	struct pool *pool = find(&pipelines_of(report)->pool_table, counts->pid, counts->name);

	if (!pool)
		return;
	pool->cached_plus_one.count = 0;
	for (size_t i = 0; i < counts->cached_plus_one.count; i++)
		*array_push(&pool->cached_plus_one) = counts->cached_plus_one.items[i];
	pool->cached_last = tick_cached_objects(counts);
	/* Objects on their way between a cache and the rest can be counted twice. */
	pool->free_last = MIN(counts->shared + pool->cached_last, pool->is.size);
	pool->cached_last = MIN(pool->cached_last, pool->free_last);
	if (!pool->level.reads || record->time_ns - record->span_ns < pool->level.period.from_ns)
		pool->free_first = free_objects(pool, record, counts->free_first);
	add_to_pool(&pool->level, pool, record);

	struct pool_level *level = series_at(&pool->series, &report->timeline, record);
	add_to_pool(level, pool, record);
	level->ringed_sum += *ringed(report, counts->pid) * (double)record_readings(record);
}

static void take(struct report *report, const struct record *record)
{
	switch (record->type) {
	case RECORD_RING:
		describe_ring(report, record->ring);
		break;
	case RECORD_RING_THREAD:
		take_user(report, &record->ring_thread);
		break;
	case RECORD_MEMPOOL:
		describe_pool(report, record->mempool);
		break;
	case RECORD_RING_COUNTS:
		take_ring_counts(report, record);
		break;
	case RECORD_MEMPOOL_COUNTS:
		take_pool_counts(report, record);
		break;
	default:
		break;
	}
}

static int worst_ring_first(const void *left, const void *right)
{
	const struct ring *a = *(struct ring *const *)left, *b = *(struct ring *const *)right;
	int order = COMPARE(ring_is_behind(b), ring_is_behind(a));

	order = order ?: COMPARE(a->held_up, b->held_up);
	order = order ?: COMPARE(b->condition, a->condition);
	order = order ?: COMPARE(b->level.moved[RING_DRAINS], a->level.moved[RING_DRAINS]);
	return order ?: strcmp(a->is.name, b->is.name);
}

static double least_free_pct(const struct pool *pool)
{
	return pool->level.reads && pool->is.size ? percent(pool->level.free_least, pool->is.size)
						  : INFINITY;
}

static int emptiest_pool_first(const void *left, const void *right)
{
	const struct pool *a = *(struct pool *const *)left, *b = *(struct pool *const *)right;
	int order = COMPARE(b->exhausted, a->exhausted);

	order = order ?: COMPARE(b->leak.fall > 0, a->leak.fall > 0);
	order = order ?: COMPARE(least_free_pct(a), least_free_pct(b));
	return order ?: strcmp(a->is.name, b->is.name);
}

static bool has_selected_user(const struct ring *ring)
{
	for (size_t end = 0; end < RING_ENDS; end++)
		array_each(thread, &ring->users[end].threads)
			if ((*thread)->selected)
				return true;
	return false;
}

static void keep_selected_rings(struct pipelines *pipelines)
{
	size_t kept = 0;

	array_each(ring, &pipelines->rings)
		if (has_selected_user(*ring))
			pipelines->rings.items[kept++] = *ring;
	pipelines->rings.count = kept;
}

static void tell_users(const struct ring *ring)
{
	array_each(thread, &ring->users[RING_FEEDS].threads)
		(*thread)->feeds_slower_stage |= ring_is_behind(ring);
	array_each(thread, &ring->users[RING_DRAINS].threads)
		(*thread)->drains = (*thread)->drains ?: ring;
}

/* Programs tend to give their rings and pools the same names. */
static const char *say_whose(struct report *report, uint64_t pid)
{
	bool alone = true;

	array_each(ring, &report->pipelines->rings)
		alone &= (*ring)->is.pid == pid;
	array_each(pool, &report->pipelines->pools)
		alone &= (*pool)->is.pid == pid;
	return alone ? "" : arena_printf(&report->strings, " of %" PRIu64, pid);
}

static void finish(struct report *report)
{
	struct pipelines *pipelines = report->pipelines;

	if (!pipelines)
		return;
	table_each(struct ring, ring, &pipelines->ring_table)
		if (ring->level.reads)
			*array_push(&pipelines->rings) = ring;
	table_each(struct pool, pool, &pipelines->pool_table)
		*array_push(&pipelines->pools) = pool;
	array_each(ring, &pipelines->rings)
		(*ring)->whose = say_whose(report, (*ring)->is.pid);
	array_each(pool, &pipelines->pools)
		(*pool)->whose = say_whose(report, (*pool)->is.pid);
	pipelines_find_users(pipelines, report);
	pipelines_judge_pools(pipelines, report);
	pipelines_judge_rings(pipelines, report);
	if (!report->run.all_threads)
		keep_selected_rings(pipelines);
	array_sort(&pipelines->rings, worst_ring_first);
	array_sort(&pipelines->pools, emptiest_pool_first);
	array_each(ring, &pipelines->rings)
		if ((*ring)->condition >= RING_FLOWING)
			tell_users(*ring);
}

static void free_pipelines(struct report *report)
{
	struct pipelines *pipelines = report->pipelines;

	if (!pipelines)
		return;
	table_each(struct ring, ring, &pipelines->ring_table) {
		array_free(&ring->series);
		array_free(&ring->users[RING_FEEDS].threads);
		array_free(&ring->users[RING_DRAINS].threads);
	}
	table_each(struct pool, pool, &pipelines->pool_table) {
		array_free(&pool->series);
		array_free(&pool->cached_plus_one);
	}
	array_free(&pipelines->rings);
	array_free(&pipelines->pools);
	table_free(&pipelines->ring_table);
	table_free(&pipelines->pool_table);
	table_free(&pipelines->ringed);
	free(pipelines);
}

const struct analysis pipelines_analysis = { take, finish, free_pipelines };
