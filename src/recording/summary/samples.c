#include "recording/summary/samples.h"

struct total_list {
	size_t count;
	struct kept_total items[TOTALS_AT_ONCE];
};

/* Samples come in runs from one thread and CPU. */
static inline void append(struct total_list *list, uint64_t key, uint64_t truncated,
			  uint64_t amount)
{
	if (list->count && list->items[list->count - 1].key == key)
		total_add(&list->items[list->count - 1],
			  &(struct kept_total){ key, 1, truncated, amount });
	else
		list->items[list->count++] = (struct kept_total){ key, 1, truncated, amount };
}

static void total(const struct sample_batch *batch, const struct stored *stacks)
{
	struct digest *digest = batch->digest;
	struct total_list of_stacks, of_threads, of_cpus;

	of_stacks.count = of_threads.count = of_cpus.count = 0;
	for (size_t i = 0; i < batch->count; i++) {
		const struct batched_sample *sample = &batch->items[i];
		uint64_t truncated = sample->flags & SAMPLE_TRUNCATED, amount = sample->period ?: 1;

		append(&of_threads, total_key(TOTAL_OF_THREAD, sample->tid, stacks[i].function),
		       truncated, amount);
		if (!sample->is_wanted)
			continue;
		append(&of_cpus, total_key(TOTAL_OF_CPU, sample->cpu, 0), 0, 0);
		if (digest->detail == DETAIL_STACKS)
			append(&of_stacks, total_key(TOTAL_OF_STACK, 0, stacks[i].id), truncated,
			       amount);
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

void sample_batch_flush(struct sample_batch *batch)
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
