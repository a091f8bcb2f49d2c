/* Nine events in ten are samples, so they are read without the schema and totalled in batches. */
#pragma once

#include "recording/summary/digest.h"

/* Zeroed but for the first three, it is empty. */
struct sample_batch {
	const struct dictionary_reader *dictionary;
	record_visitor *visit; /* gets each sample too; may be NULL */
	void *context;

	struct digest *digest; /* that those below are for */
	size_t count;
	struct batched_sample {
		uint64_t time_ns, tid, cpu, period, flags;
		uint64_t stack; /* its number */
		uint32_t count; /* over 1 only if it is not wanted */
		bool is_wanted;
	} items[TOTALS_AT_ONCE];
};

static inline bool time_range_has(struct time_range range, uint64_t time_ns)
{
	return time_ns >= range.from_ns && time_ns < range.to_ns;
}

/* Call it before the dictionary changes or a digest is read. */
void sample_batch_flush(struct sample_batch *batch);

void sample_batch_add(struct sample_batch *batch, struct digest *digest, const struct entry *entry);

/*
 * Takes the samples that follow the entry, as entry_take() would but far more quickly, and adds
 * those in the range.
 */
void sample_batch_take_run(struct sample_batch *batch, struct digest *digest, struct wire *content,
			   struct entry *entry, struct time_range range);
