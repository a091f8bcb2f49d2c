#include "recording/summary/digest.h"

#include "recording/summary/ticks.h"

bool digest_take_type(uint64_t type)
{
	return type == RECORD_SLOW_CALL || !ticks_take_type(type);
}

static uint64_t key_of(const struct kept_total *total)
{
	return (uint64_t)total->stack << 32 | (uint64_t)total->who << 3 | total->kind;
}

/* The totals do not fit in a cache. Added many at a time, their misses overlap. */
static void add_pending(struct digest *digest)
{
	size_t places[PENDING_TOTALS], count = digest->pending_count;

	for (size_t i = 0; i < count; i++) {
		const struct kept_total *more = &digest->pending[i];

		places[i] = numbering_of(&digest->numbers, key_of(more));
		if (places[i] == digest->totals.count)
			*array_push(&digest->totals) =
				(struct kept_total){ more->kind, more->who, .stack = more->stack };
		__builtin_prefetch(&digest->totals.items[places[i]]);
	}
	for (size_t i = 0; i < count; i++) {
		struct kept_total *total = &digest->totals.items[places[i]];

		total->count += digest->pending[i].count;
		total->truncated += digest->pending[i].truncated;
		total->amount += digest->pending[i].amount;
	}
	digest->pending_count = 0;
}

static inline void put_off(struct digest *digest, const struct kept_total *more)
{
	numbering_expect(&digest->numbers, key_of(more));
	digest->pending[digest->pending_count++] = *more;
	if (digest->pending_count == PENDING_TOTALS)
		add_pending(digest);
}

void digest_settle(struct digest *digest)
{
	for (size_t kind = 0; kind < TOTAL_KINDS; kind++)
		if (digest->latest[kind].count)
			put_off(digest, &digest->latest[kind]);
	memset(digest->latest, 0, sizeof(digest->latest));
	add_pending(digest);
}

/* Samples come in runs from one thread and CPU. */
static inline void add_total(struct digest *digest, struct kept_total more)
{
	struct kept_total *latest = &digest->latest[more.kind];

	if (!latest->count || latest->who != more.who || latest->stack != more.stack) {
		if (latest->count)
			put_off(digest, latest);
		*latest = more;
		return;
	}
	latest->count += more.count;
	latest->truncated += more.truncated;
	latest->amount += more.amount;
}

void digest_add_total(struct digest *digest, struct kept_total more)
{
	add_total(digest, more);
}

static bool is_wanted(const struct digest *digest, uint64_t tid)
{
	return !digest->wants || digest->wants(digest->context, tid);
}

/* Nine entries in ten are these, so they do not go by the schema. */
static void add_sample(struct digest *digest, struct dictionary_reader *dictionary, struct wire in)
{
	uint64_t tid = wire_take_number(&in), cpu = wire_take_number(&in);
	uint64_t amount = wire_take_number(&in) ?: 1;
	bool truncated = wire_take_number(&in) & SAMPLE_TRUNCATED;
	uint64_t stack = wire_take_number(&in);
	uint32_t function =
		digest->detail == DETAIL_COUNTS ? 0 : dictionary_function(dictionary, stack);

	add_total(digest,
		  (struct kept_total){ TOTAL_OF_THREAD, tid, function, 1, truncated, amount });
	if (!is_wanted(digest, tid))
		return;
	if (digest->detail == DETAIL_STACKS)
		add_total(digest, (struct kept_total){ TOTAL_OF_STACK, 0,
						       dictionary_stack(dictionary, stack), 1,
						       truncated, amount });
	add_total(digest, (struct kept_total){ TOTAL_OF_CPU, cpu, .count = 1 });
}

void digest_add_record(struct digest *digest, const struct record *record)
{
	const struct wait_record *wait = &record->wait;
	const struct event_sample_record *sample = &record->event_sample;

	if (record->type == RECORD_WAIT) {
		if (is_wanted(digest, wait->tid))
			add_total(digest, (struct kept_total){ TOTAL_OF_WAITS, 0, wait->stack->id,
							       1, wait->flags & SAMPLE_TRUNCATED,
							       record->span_ns ?: 1 });
	} else if (record->type == RECORD_EVENT_SAMPLE && !sample->access) {
		if (is_wanted(digest, sample->tid))
			add_total(digest, (struct kept_total){ TOTAL_OF_EVENT, sample->event,
							       sample->stack->id, 1,
							       sample->flags & SAMPLE_TRUNCATED,
							       sample->period ?: 1 });
	} else if (incidents_take_type(record->type)) {
		incidents_add(&digest->incidents, record, digest->wants, digest->context);
	} else {
		*array_push(&digest->whole) = record_copy(record);
	}
}

void digest_add(struct digest *digest, struct decoder *decoder, const struct entry *entry)
{
	if (entry->type == RECORD_SAMPLE) {
		add_sample(digest, &decoder->dictionary, entry->fields);
		return;
	}

	struct record record = entry_decode(decoder, entry);
	digest_add_record(digest, &record);
}

void digest_drain_whole(struct digest *digest, record_visitor *visit, void *context)
{
	array_each(record, &digest->whole) {
		if (visit)
			visit(context, record);
		record_free(record);
	}
	array_free(&digest->whole);
}

void digest_drain_records(struct digest *digest, record_visitor *visit, void *context)
{
	digest_drain_whole(digest, visit, context);
	incidents_drain(&digest->incidents, visit, context);
}

void digest_free(struct digest *digest)
{
	digest_drain_records(digest, NULL, NULL);
	numbering_free(&digest->numbers);
	array_free(&digest->totals);
	memset(digest->latest, 0, sizeof(digest->latest));
	digest->pending_count = 0;
}
