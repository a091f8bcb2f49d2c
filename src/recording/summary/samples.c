#include "recording/summary/samples.h"

struct total_list {
	size_t count;
	struct kept_total items[TOTALS_AT_ONCE];
};

/* Samples come in runs from one thread and CPU. */
static inline void append(struct total_list *list, struct kept_total more)
{
	if (list->count && list->items[list->count - 1].key == more.key)
		total_add(&list->items[list->count - 1], &more);
	else
		list->items[list->count++] = more;
}

static void total(const struct sample_batch *batch, const struct stored *stacks)
{
	struct digest *digest = batch->digest;
	struct total_list of_stacks, of_threads, of_cpus;

	of_stacks.count = of_threads.count = of_cpus.count = 0;
	for (size_t i = 0; i < batch->count; i++) {
		const struct batched_sample *sample = &batch->items[i];
		uint64_t truncated = sample->flags & SAMPLE_TRUNCATED, amount = sample->period ?: 1;

		append(&of_threads, (struct kept_total){ total_key(TOTAL_OF_THREAD, sample->tid,
								   stacks[i].function),
							 sample->count, truncated, amount });
		if (!sample->is_wanted)
			continue;
		append(&of_cpus,
		       (struct kept_total){ total_key(TOTAL_OF_CPU, sample->cpu, 0), .count = 1 });
		if (digest->detail == DETAIL_STACKS)
			append(&of_stacks,
			       (struct kept_total){ total_key(TOTAL_OF_STACK, 0, stacks[i].id), 1,
						    truncated, amount });
	}
	totals_add(&digest->totals, of_stacks.items, of_stacks.count);
	totals_add(&digest->totals, of_threads.items, of_threads.count);
	totals_add(&digest->totals, of_cpus.items, of_cpus.count);
}

static void visit_each(const struct sample_batch *batch)
{
	const struct stack *stacks[LENGTH(batch->items)];
	struct record record = { .type = RECORD_SAMPLE };

	for (size_t i = 0; i < batch->count; i++)
		stacks[i] =
			store_stack(batch->dictionary->store,
				    dictionary_stack(batch->dictionary, batch->items[i].stack).id);
	for (size_t i = 0; i < batch->count; i++) {
		const struct batched_sample *sample = &batch->items[i];

		record.time_ns = sample->time_ns;
		record.sample = (struct sample_record){ sample->tid, sample->cpu, sample->period,
							sample->flags, stacks[i] };
		batch->visit(batch->context, &record);
	}
}

/* Not inlined into the loop of sample_batch_take_run(), which must stay small. */
__attribute__((noinline)) void sample_batch_flush(struct sample_batch *batch)
{
	struct stored stacks[LENGTH(batch->items)] = { 0 };

	if (!batch->count)
		return;
	/* In a loop of their own, these look-ups overlap. */
	for (size_t i = 0; batch->digest->detail < DETAIL_COUNTS && i < batch->count; i++)
		stacks[i] = dictionary_stack(batch->dictionary, batch->items[i].stack);
	total(batch, stacks);
	if (batch->visit)
		visit_each(batch);
	batch->count = 0;
}

void sample_batch_add(struct sample_batch *batch, struct digest *digest, const struct entry *entry)
{
	struct wire in = entry->fields;
	uint64_t tid = wire_take_number(&in);

	if (batch->digest != digest || batch->count == LENGTH(batch->items))
		sample_batch_flush(batch);
	batch->digest = digest;

	struct batched_sample *sample = &batch->items[batch->count];
	bool is_same_thread = batch->count && sample[-1].tid == tid;
	bool is_wanted = is_same_thread ? sample[-1].is_wanted : digest_wants(digest, tid);
	bool is_only_counted = !is_wanted && !batch->visit;

	if (is_only_counted && is_same_thread) {
		sample[-1].count++;
		return;
	}
	batch->count++;
	*sample =
		(struct batched_sample){ entry->time_ns, tid, .count = 1, .is_wanted = is_wanted };
	if (is_only_counted)
		return;
	sample->cpu = wire_take_number(&in);
	sample->period = wire_take_number(&in);
	sample->flags = wire_take_number(&in);
	sample->stack = wire_take_number(&in);
}

/* With all its calls inlined, its copies of the content and the entry stay in registers. */
__attribute__((flatten)) void sample_batch_take_run(struct sample_batch *batch,
						    struct digest *digest, struct wire *content,
						    struct entry *entry, struct time_range range)
{
	struct wire rest = *content;
	struct entry next = *entry;

	while (wire_left(&rest) && *rest.next == RECORD_SAMPLE) {
		if (!entry_take(&rest, &next))
			rest.next = rest.end;
		else if (time_range_has(range, next.middle_ns))
			sample_batch_add(batch, digest, &next);
	}
	*content = rest;
	*entry = next;
}
