#include "recording/summary/digest.h"

#include "recording/summary/ticks.h"

bool digest_take_type(uint64_t type)
{
	return type == RECORD_SLOW_CALL || !ticks_take_type(type);
}

static void add_one(struct digest *digest, uint64_t key, uint64_t flags, uint64_t amount)
{
	totals_add(&digest->totals,
		   &(struct kept_total){ key, 1, flags & SAMPLE_TRUNCATED, amount ?: 1 }, 1);
}

void digest_add(struct digest *digest, const struct record *record)
{
	const struct wait_record *wait = &record->wait;
	const struct event_sample_record *sample = &record->event_sample;

	if (record->type == RECORD_WAIT) {
		if (digest_wants(digest, wait->tid))
			add_one(digest, total_key(TOTAL_OF_WAITS, wait->tid, wait->stack->id),
				wait->flags, record->span_ns);
	} else if (record->type == RECORD_EVENT_SAMPLE && !sample->access) {
		if (digest_wants(digest, sample->tid))
			add_one(digest, total_key(TOTAL_OF_EVENT, sample->event, sample->stack->id),
				sample->flags, sample->period);
	} else if (incidents_take_type(record->type)) {
		incidents_add(&digest->incidents, record, digest->wants, digest->context);
	} else {
		*array_push(&digest->whole) = record_copy(record);
	}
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
	totals_free(&digest->totals);
}
