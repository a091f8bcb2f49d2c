#include "recording/summary/ticks.h"

#include <math.h>

#include "base/histogram.h"
#include "recording/judgements.h"

/* A machine has fewer memory controllers. It keeps a damaged recording from making a search slow.
 */
#define MOST_LANES 256

bool ticks_take_type(uint64_t type)
{
	const struct schema *schema = schema_of(type);

	return type == RECORD_SLOW_CALL || (schema && schema->fields[0].merge != MERGE_NEVER);
}

static uint64_t judgements_of(const struct record *record)
{
	switch (record->type) {
	case RECORD_SCHEDULING:
		return tick_was_awake(record) + tick_was_working(record);
	case RECORD_DPDK_RX:
		return !record->dpdk_rx.batches.count
			       ? UINT64_MAX
			       : TICK_FULLNESSES * tick_full_batch(&record->dpdk_rx) +
					 tick_fullness(&record->dpdk_rx);
	case RECORD_CALLS:
		return record->calls.threshold_ns != 0;
	case RECORD_COUNTER_VALUES:
		return record->counter_values.running_ns != 0;
	case RECORD_RING_COUNTS:
		return record->ring_counts.used_plus_one.count != 0;
	case RECORD_MEMPOOL_COUNTS:
		return MIN(tick_scarcest_objects(&record->mempool_counts), MEMPOOL_BURST_OBJECTS);
	default:
		return 0;
	}
}

static size_t *latest_like(struct ticks *ticks, const struct record *record, uint64_t lane)
{
	const struct schema *schema = schema_of(record->type);
	uint64_t *start = (uint64_t[]){ record->type, lane, judgements_of(record) };
	byte_buffer *key = &ticks->key;

	key->count = 0;
	wire_put_bytes(key, start, 3 * sizeof(*start));
	for (size_t i = 0; i < schema->field_count; i++) {
		const struct field *field = &schema->fields[i];
		const void *value = (const char *)record + field->offset;

		if (field->merge != MERGE_KEY)
			continue;
		if (field->kind == FIELD_STRING)
			wire_put_string(key, *(const char *const *)value);
		else if (field->kind == FIELD_COUNTS)
			entry_put_counts(key, *(const struct counts *)value);
		else
			wire_put_bytes(key, value, sizeof(uint64_t));
	}
	return table_get(&ticks->latest, key->items, key->count, sizeof(size_t));
}

static uint64_t start_of(const struct record *record)
{
	return record->time_ns - record->span_ns;
}

static void add_counts(struct counts *sum, struct counts more)
{
	uint64_t *items = (uint64_t *)sum->items;

	if (more.count > sum->count) {
		sum->items = items = alloc_resize(items, more.count, sizeof(*items));
		while (sum->count < more.count)
			items[sum->count++] = 0;
	}
	for (size_t i = 0; i < more.count; i++)
		items[i] += more.items[i];
}

static uint64_t merged_number(enum field_merge merge, uint64_t kept, uint64_t more, bool replaces)
{
	if (merge == MERGE_SUM)
		return kept + more;
	if (merge == MERGE_MOST)
		return MAX(kept, more);
	if (merge == MERGE_LEAST)
		return MIN(kept, more);
	return replaces ? more : kept;
}

static void merge(struct record *sum, const struct record *more)
{
	const struct schema *schema = schema_of(sum->type);
	uint64_t start_ns = MIN(start_of(sum), start_of(more));

	for (size_t i = 0; i < schema->field_count; i++) {
		const struct field *field = &schema->fields[i];
		void *kept = (char *)sum + field->offset;
		const void *value = (const char *)more + field->offset;
		bool replaces = (field->merge == MERGE_LAST && more->time_ns >= sum->time_ns) ||
				(field->merge == MERGE_FIRST && start_of(more) < start_of(sum));

		if (field->kind == FIELD_NUMBER) {
			*(uint64_t *)kept = merged_number(field->merge, *(uint64_t *)kept,
							  *(const uint64_t *)value, replaces);
		} else if (field->kind == FIELD_COUNTS && (replaces || field->merge == MERGE_SUM)) {
			if (replaces)
				((struct counts *)kept)->count = 0;
			add_counts(kept, *(const struct counts *)value);
		}
	}
	sum->readings += more->readings;
	sum->counted_ns += more->counted_ns;
	sum->time_ns = MAX(sum->time_ns, more->time_ns);
	sum->span_ns = sum->time_ns - start_ns;
}

/* One of several for the same place and time, such as one for each memory controller. */
static bool runs_beside(const struct record *kept, const struct record *record)
{
	uint64_t middle_ns = record->time_ns - record->span_ns / 2;

	return record->type == RECORD_COUNTER_VALUES && middle_ns > start_of(kept) &&
	       middle_ns <= kept->time_ns;
}

/*
 * Drops are set against gaps by the reading that counted them, so it stays apart. A reading that
 * counted nothing belongs with the next, since some NICs refresh their counters seldom.
 */
static bool stays_apart(const struct record *kept, const struct record *record)
{
	const struct dpdk_port_stats_record *before = &kept->dpdk_port_stats;
	const struct dpdk_port_stats_record *next = &record->dpdk_port_stats;

	return record->type == RECORD_DPDK_PORT_STATS &&
	       (before->rx_missed ||
		(before->rx_packets && (next->rx_missed || !next->rx_packets)));
}

static struct counts scratch_counts(struct ticks *ticks)
{
	return (struct counts){ ticks->numbers.items, ticks->numbers.count };
}

/* While they are here, counts that shared the PMU stand for all the time that they were enabled. */
static void scale_values(struct ticks *ticks, struct counter_values_record *reading, bool up)
{
	if (!reading->running_ns || reading->running_ns >= reading->enabled_ns)
		return;

	double factor = (double)reading->enabled_ns / (double)reading->running_ns;
	ticks->numbers.count = 0;
	for (size_t i = 0; i < reading->values.count; i++)
		*array_push(&ticks->numbers) = (uint64_t)fmin(
			round((double)reading->values.items[i] * (up ? factor : 1 / factor)),
			0x1p63);
	reading->values = scratch_counts(ticks);
}

static void sum_up_reads(struct ticks *ticks, struct ring_counts_record *ring)
{
	struct counts *used = &ring->used_plus_one;

	ticks->numbers.count = 0;
	for (size_t i = 0; i < used->count; i++) {
		++*array_slot(&ticks->numbers, histogram_bucket(used->items[i] - 1));
		ring->used_sum += used->items[i] - 1;
		ring->used_most = MAX(ring->used_most, used->items[i] - 1);
	}
	ring->reads_by_used = scratch_counts(ticks);
	if (used->count)
		*used = (struct counts){ &used->items[used->count - 1], 1 };
}

static struct record as_dropped(const struct record *call)
{
	return (struct record){
		.type = RECORD_CALLS,
		.time_ns = call->time_ns - call->span_ns / 2,
		.span_ns = 1,
		.calls = { call->slow_call.function, call->slow_call.tid, .outliers_dropped = 1 },
	};
}

static struct record as_merged(struct ticks *ticks, const struct record *given)
{
	struct record record = given->type == RECORD_SLOW_CALL ? as_dropped(given) : *given;
	struct mempool_counts_record *pool = &record.mempool_counts;

	if (record.type == RECORD_COUNTER_VALUES)
		scale_values(ticks, &record.counter_values, true);
	if (record.readings)
		return record;
	record.readings = 1;
	record.counted_ns = record.span_ns = MIN(record.span_ns, record.time_ns);
	if (record.type == RECORD_RING_COUNTS)
		sum_up_reads(ticks, &record.ring_counts);
	if (record.type == RECORD_MEMPOOL_COUNTS)
		pool->free_sum = pool->free_least = pool->free_most = pool->free_first =
			pool->shared + tick_cached_objects(pool);
	return record;
}

void ticks_add(struct ticks *ticks, const struct record *record)
{
	struct record more = as_merged(ticks, record);
	size_t *latest = latest_like(ticks, &more, 0);

	for (uint64_t lane = 1;
	     lane < MOST_LANES && *latest && runs_beside(&ticks->records.items[*latest - 1], &more);
	     lane++)
		latest = latest_like(ticks, &more, lane);
	if (*latest && !stays_apart(&ticks->records.items[*latest - 1], &more)) {
		merge(&ticks->records.items[*latest - 1], &more);
		return;
	}
	*array_push(&ticks->records) = record_copy(&more);
	*latest = ticks->records.count;
}

void ticks_keep_slow_call(struct ticks *ticks, const struct record *call)
{
	struct record dropped = as_dropped(call);
	size_t latest = *latest_like(ticks, &dropped, 0);

	if (latest && ticks->records.items[latest - 1].calls.outliers_dropped)
		ticks->records.items[latest - 1].calls.outliers_dropped--;
}

static int by_time(const void *left, const void *right)
{
	const struct record *a = *(struct record *const *)left, *b = *(struct record *const *)right;

	return COMPARE(a->time_ns, b->time_ns) ?: COMPARE(a, b);
}

void ticks_drain(struct ticks *ticks, record_visitor *visit, void *context)
{
	ARRAY(struct record *) order = { 0 };

	array_each(record, &ticks->records)
		*array_push(&order) = record;
	array_sort(&order, by_time);
	array_each(kept, &order) {
		struct record record = **kept;

		if (record.type == RECORD_COUNTER_VALUES)
			scale_values(ticks, &record.counter_values, false);
		if (visit)
			visit(context, &record);
		record_free(*kept);
	}
	array_free(&order);
	array_free(&ticks->records);
	array_free(&ticks->key);
	array_free(&ticks->numbers);
	table_free(&ticks->latest);
}
