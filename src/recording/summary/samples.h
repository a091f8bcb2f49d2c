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
		bool is_wanted;
	} items[TOTALS_AT_ONCE];
};

/* Call it before the dictionary changes or a digest is read. */
void sample_batch_flush(struct sample_batch *batch);

static inline void sample_batch_add(struct sample_batch *batch, struct digest *digest,
				    const struct entry *entry)
{
	struct wire in = entry->fields;

	if (batch->digest != digest || batch->count == LENGTH(batch->items))
		sample_batch_flush(batch);
	batch->digest = digest;

	struct batched_sample *sample = &batch->items[batch->count++];
	uint64_t tid = wire_take_number(&in);
	bool is_wanted = batch->count > 1 && sample[-1].tid == tid ? sample[-1].is_wanted
								   : digest_wants(digest, tid);

	*sample = (struct batched_sample){ entry->time_ns, tid, .is_wanted = is_wanted };
	/* Another thread's is only counted. */
	if (!is_wanted && !batch->visit)
		return;
	sample->cpu = wire_take_number(&in);
	sample->period = wire_take_number(&in);
	sample->flags = wire_take_number(&in);
	sample->stack = wire_take_number(&in);
}
