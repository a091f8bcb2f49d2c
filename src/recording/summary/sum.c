#include "recording/summary/sum.h"

#include "recording/summary/cover.h"

#define AHEAD 16

struct interval {
	uint64_t number;
	struct ticks ticks;
};

struct sum {
	struct chunks *chunks;
	struct time_range range;
	const struct summing *summing;
	struct cover covers[SUMMARY_KINDS];
	struct table intervals;
	struct digest digest;
	struct sample_batch samples;
};

static struct ticks *ticks_at(struct sum *sum, uint64_t time_ns)
{
	uint64_t number = summing_interval(sum->summing, time_ns);
	struct interval *interval =
		table_get(&sum->intervals, &number, sizeof(number), sizeof(*interval));

	interval->number = number;
	return &interval->ticks;
}

static void visit(void *context, const struct record *given)
{
	const struct sum *sum = context;
	struct record record = *given;

	record.host = sum->chunks->index.host;
	sum->summing->visit(sum->summing->context, &record);
}

/* Between the chunks of events, so that all is added in about the order of time. */
static void load_summaries(struct sum *sum, uint64_t until_ns)
{
	for (int kind = 0; kind < SUMMARY_KINDS; kind++) {
		struct cover *cover = &sum->covers[kind];
		struct wire content;

		for (; cover->loaded < cover->summaries.count; cover->loaded++) {
			struct indexed_chunk *summary = cover->summaries.items[cover->loaded];
			bool of_ticks = kind == SUMMARY_OF_TICKS;

			if (summary->header.last_ns > until_ns)
				break;
			if (chunks_unpack(sum->chunks, summary, &content))
				summary_load(content, &sum->chunks->store,
					     of_ticks ? ticks_at(sum, summary->header.first_ns)
						      : NULL,
					     of_ticks ? NULL : &sum->digest);
			digest_drain_whole(&sum->digest, visit, sum);
		}
	}
}

static bool is_wanted(const struct summing *summing, enum summary_kind kind)
{
	return kind == SUMMARY_OF_TICKS || summing->detail != DETAIL_NONE;
}

static void take_samples(struct sum *sum, struct wire *content, struct entry *entry,
			 struct time_range range)
{
	sample_batch_take_run(&sum->samples, &sum->digest, content, entry, range);
}

static void add_chunk(struct sum *sum, struct indexed_chunk *chunk)
{
	struct time_range time = { MAX(chunk->header.first_ns, sum->range.from_ns),
				   MIN(chunk->header.last_ns, sum->range.to_ns - 1) + 1 };
	bool is_needed[SUMMARY_KINDS], is_met[SUMMARY_KINDS];
	struct wire content;

	for (int kind = 0; kind < SUMMARY_KINDS; kind++) {
		is_needed[kind] = is_wanted(sum->summing, kind) &&
				  !cover_has(&sum->covers[kind], chunk, time);
		is_met[kind] = cover_meets(&sum->covers[kind], time);
	}
	if (!is_needed[SUMMARY_OF_TICKS] && !is_needed[SUMMARY_OF_STACKS])
		return;
	load_summaries(sum, chunk->header.last_ns);
	if (is_needed[SUMMARY_OF_STACKS])
		chunks_load_dictionary(sum->chunks, chunk);
	if (!chunks_unpack(sum->chunks, chunk, &content))
		return;
	for (struct event_cursor cursor = { 0 }; summary_take_event(&content, &cursor);) {
		uint64_t middle_ns = cursor.entry.middle_ns;
		struct time_range moment = { middle_ns, middle_ns + 1 };

		for (int kind = 0; kind < SUMMARY_KINDS; kind++)
			if (is_needed[kind] && cursor.feeds[kind] &&
			    time_range_has(sum->range, middle_ns) &&
			    !(is_met[kind] && cover_has(&sum->covers[kind], chunk, moment)))
				summary_add_event(
					&cursor.entry, &sum->chunks->decoder, &sum->samples,
					kind == SUMMARY_OF_TICKS ? ticks_at(sum, middle_ns) : NULL,
					&sum->digest);
		if (cursor.entry.type != RECORD_SAMPLE)
			continue;
		if (!is_needed[SUMMARY_OF_STACKS])
			take_samples(sum, &content, &cursor.entry, (struct time_range){ 0 });
		else if (!is_met[SUMMARY_OF_STACKS])
			take_samples(sum, &content, &cursor.entry, sum->range);
	}
	sample_batch_flush(&sum->samples);
	digest_drain_whole(&sum->digest, visit, sum);
}

static void visit_incident(void *context, const struct record *record)
{
	if (record->type == RECORD_SLOW_CALL)
		ticks_keep_slow_call(ticks_at(context, record->time_ns - record->span_ns / 2),
				     record);
	visit(context, record);
}

static int earliest_first(const void *left, const void *right)
{
	return COMPARE((*(struct interval *const *)left)->number,
		       (*(struct interval *const *)right)->number);
}

static void visit_ticks(struct sum *sum)
{
	ARRAY(struct interval *) order = { 0 };

	table_each(struct interval, interval, &sum->intervals)
		*array_push(&order) = interval;
	array_sort(&order, earliest_first);
	array_each(interval, &order)
		ticks_drain(&(*interval)->ticks, visit, sum);
	array_free(&order);
}

static uint32_t unread_stack(struct stack_store *store)
{
	const char *none = store_string(store, "");
	struct frame frame = { .function = store_string(store, UNREAD_FUNCTION),
			       .module = none,
			       .build_id = none,
			       .file = none };

	return store_call(store, STORE_NO_CALLER, store_frame(store, frame));
}

static void visit_totals(const struct sum *sum, const total_array *totals)
{
	struct stack_store *store = &sum->chunks->store;
	uint32_t unread = sum->summing->detail >= DETAIL_COUNTS ? unread_stack(store) : 0;

	array_each(kept, totals) {
		/* The visitor will look at its frame, which could be anywhere in memory. */
		if (kept + AHEAD < totals->items + totals->count)
			__builtin_prefetch(store_stack(store, total_stack(kept + AHEAD))->frame);

		bool is_unread = unread && total_kind(kept) != TOTAL_OF_WAITS;
		struct stack_total total = {
			.kind = total_kind(kept),
			.who = total_who(kept),
			.stack = store_stack(store, is_unread ? unread : total_stack(kept)),
			.count = kept->count,
			.truncated = kept->truncated,
			.amount = kept->amount,
		};

		if (total.count)
			sum->summing->visit_total(sum->summing->context, &total);
	}
}

static void begin(struct sum *sum, struct chunks *chunks, struct time_range range,
		  const struct summing *summing)
{
	*sum = (struct sum){ chunks, range, summing,
			     .digest = { summing->wants, summing->context, summing->detail },
			     .samples = { &chunks->decoder.dictionary, .context = sum } };
}

static void finish(struct sum *sum)
{
	visit_totals(sum, &sum->digest.totals.of_stacks);
	visit_totals(sum, &sum->digest.totals.others);
	for (int kind = 0; kind < SUMMARY_KINDS; kind++)
		array_free(&sum->covers[kind].summaries);
	table_free(&sum->intervals);
	digest_free(&sum->digest);
}

void sum_range(struct chunks *chunks, struct time_range range, const struct summing *summing)
{
	struct sum sum;

	begin(&sum, chunks, range, summing);
	for (int kind = 0; kind < SUMMARY_KINDS; kind++)
		if (is_wanted(summing, kind))
			sum.covers[kind] = cover_choose(chunks, kind, range, summing);
	array_each(chunk, &chunks->index.chunks)
		if (chunk_has_events_in(&chunk->header, range))
			add_chunk(&sum, chunk);
	load_summaries(&sum, UINT64_MAX);
	digest_drain_records(&sum.digest, visit_incident, &sum);
	visit_ticks(&sum);
	finish(&sum);
}

static void tally_chunk(struct sum *sum, struct indexed_chunk *chunk)
{
	struct wire content;

	chunks_load_dictionary(sum->chunks, chunk);
	if (!chunks_unpack(sum->chunks, chunk, &content))
		return;
	for (struct entry entry = { 0 }; entry_take(&content, &entry);) {
		if (!time_range_has(sum->range, entry.middle_ns))
			continue;
		if (entry.type == RECORD_SAMPLE) {
			sample_batch_add(&sum->samples, &sum->digest, &entry);
			take_samples(sum, &content, &entry, sum->range);
		} else if (entry_is_event(&entry)) {
			struct record record = entry_decode(&sum->chunks->decoder, &entry);

			visit(sum, &record);
		}
	}
	sample_batch_flush(&sum->samples);
}

void sum_samples(struct chunks *chunks, struct time_range range, const struct summing *summing)
{
	struct sum sum;

	begin(&sum, chunks, range, summing);
	sum.samples.visit = visit;
	array_each(chunk, &chunks->index.chunks)
		if (chunk_has_events_in(&chunk->header, range))
			tally_chunk(&sum, chunk);
	finish(&sum);
}
