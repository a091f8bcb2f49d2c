#include "analyze/buckets/samples.h"

#include "base/hash.h"

/* Merging whenever the rows have doubled bounds them by how many differ, not by the samples. */
#define LEAST_ROWS_TO_MERGE ((size_t)1 << 20)

/* How far ahead a loop fetches what it will need, since frames lie anywhere in memory. */
#define AHEAD 16

static int by_place(const void *left, const void *right)
{
	const struct sample_row *a = left, *b = right;

	return COMPARE(a->bucket, b->bucket) ?: COMPARE(a->tid, b->tid) ?: COMPARE(a->cpu, b->cpu) ?: COMPARE(a->site, b->site);
}

static void merge_rows(struct bucketed_samples *samples)
{
	struct sample_row *kept = samples->rows.items;

	if (!samples->rows.count)
		return;
	array_sort(&samples->rows, by_place);
	for (size_t i = 1; i < samples->rows.count; i++) {
		const struct sample_row *row = &samples->rows.items[i];

		if (by_place(kept, row) == 0) {
			kept->samples += row->samples;
			kept->amount += row->amount;
		} else {
			*++kept = *row;
		}
	}
	samples->merged_rows = samples->rows.count = kept + 1 - samples->rows.items;
}

static void add_row(struct bucketed_samples *samples, const struct stack *stack,
		    struct sample_row row)
{
	row.site = stack->id;
	*array_slot(&samples->stacks, stack->id) = stack;
	*array_push(&samples->rows) = row;
	if (samples->rows.count >= LEAST_ROWS_TO_MERGE + 2 * samples->merged_rows)
		merge_rows(samples);
}

void bucketed_samples_add(struct bucketed_samples *samples, size_t bucket,
			  const struct sample_record *sample)
{
	add_row(samples, sample->stack,
		(struct sample_row){ bucket, sample->tid, sample->cpu,
				     .samples = samples_in(sample->period, sample->flags),
				     .amount = sample->period ?: 1 });
}

void bucketed_samples_add_total(struct bucketed_samples *samples, const struct stack *stack,
				struct weight weight)
{
	samples->is_summed = true;
	add_row(samples, stack,
		(struct sample_row){ 0, SAMPLED_ANYWHERE, SAMPLED_ANYWHERE,
				     .samples = weight.samples, .amount = weight.amount });
}

static uint64_t inlined_calls(const struct stack *stack)
{
	uint64_t count = 0;

	for (; stack->frame->flags & FRAME_INLINED && stack->caller; stack = stack->caller)
		count++;
	return count;
}

/* Stacks that differ only in their segment, or in where their callers called from, share one. */
static size_t site_of(struct bucketed_samples *samples, const struct profile *profile,
		      const struct stack *stack)
{
	const struct call_node *node = profile_node(profile, stack);
	uint64_t key[] = { node->id, stack->frame->offset, stack->frame->line };
	size_t number = numbering_of(&samples->site_numbers,
				     samples->ignores_lines ? *key : hash_bytes(key, sizeof(key)));

	if (number == samples->sites.count)
		*array_push(&samples->sites) =
			(struct sample_site){ node, stack->frame, .inlined = inlined_calls(stack),
					      .number = number };
	return number;
}

static int commonest_first(const void *left, const void *right)
{
	const struct sample_site *a = left, *b = right;

	return COMPARE(b->samples, a->samples) ?: COMPARE(a->number, b->number);
}

static void find_sites(struct bucketed_samples *samples, const struct profile *profile)
{
	uint32_t *plus_one_by_stack = alloc_zeroed(samples->stacks.count, sizeof(uint32_t));

	array_each(row, &samples->rows) {
		uint32_t *known = &plus_one_by_stack[row->site];

		if (row + AHEAD < samples->rows.items + samples->rows.count)
			__builtin_prefetch(samples->stacks.items[row[AHEAD].site]->frame);
		*known = *known ?: site_of(samples, profile, samples->stacks.items[row->site]) + 1;
		row->site = *known - 1;
		samples->sites.items[row->site].samples += row->samples;
	}
	free(plus_one_by_stack);
	numbering_free(&samples->site_numbers);
}

void bucketed_samples_finish(struct bucketed_samples *samples, const struct profile *profile)
{
	find_sites(samples, profile);
	array_sort(&samples->sites, commonest_first);

	uint32_t *places = alloc_zeroed(samples->sites.count, sizeof(*places));

	array_each(site, &samples->sites)
		places[site->number] = site - samples->sites.items;
	array_each(row, &samples->rows)
		row->site = places[row->site];
	free(places);
	merge_rows(samples);
}

void bucketed_samples_free(struct bucketed_samples *samples)
{
	array_free(&samples->rows);
	array_free(&samples->sites);
	array_free(&samples->stacks);
}
