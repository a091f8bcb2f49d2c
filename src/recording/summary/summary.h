/*
 * A summary stands for the events that come before it in the file and whose middles lie in its
 * time. One that is written later is simply read as well, so no summary is ever out of date.
 */
#pragma once

#include "recording/summary/samples.h"
#include "recording/summary/ticks.h"

enum summary_kind {
	SUMMARY_OF_TICKS,
	SUMMARY_OF_STACKS,
	SUMMARY_KINDS
};

/* Goes through a chunk's events. Zeroed, it is before the first. */
struct event_cursor {
	struct entry entry;
	bool feeds[SUMMARY_KINDS];
	uint64_t view, view_middle_ns; /* the last */
};

/* As entry_take(), but a kernel event belongs where its view does. */
static inline bool summary_take_event(struct wire *content, struct event_cursor *cursor)
{
	struct entry *entry = &cursor->entry;
	uint64_t type_before = entry->type;

	if (!entry_take(content, entry))
		return false;
	if (entry->type != type_before) {
		cursor->feeds[SUMMARY_OF_TICKS] = ticks_take_type(entry->type);
		cursor->feeds[SUMMARY_OF_STACKS] =
			entry_is_event(entry) && digest_take_type(entry->type);
	}

	struct wire fields = entry->fields;
	if (entry->type == RECORD_KERNEL_VIEW) {
		cursor->view = wire_take_number(&fields);
		cursor->view_middle_ns = entry->middle_ns;
	} else if (entry->type == RECORD_KERNEL_EVENT &&
		   wire_take_number(&fields) == cursor->view) {
		entry->middle_ns = cursor->view_middle_ns;
	}
	return true;
}

/* Adds it to the ticks, or to the digest if those are NULL. */
static inline void summary_add_event(const struct entry *entry, struct decoder *decoder,
				     struct sample_batch *samples, struct ticks *ticks,
				     struct digest *digest)
{
	if (entry->type == RECORD_SAMPLE) {
		sample_batch_add(samples, digest, entry);
		return;
	}

	struct record record = entry_decode(decoder, entry);
	if (ticks)
		ticks_add(ticks, &record);
	else
		digest_add(digest, &record);
}

/* The content of a summary's chunk, as it is made. Zeroed, it is empty. */
struct summary_draft {
	struct dictionary_writer dictionary;
	byte_buffer definitions, records;
	uint64_t previous_ns;
};

void summary_put_record(struct summary_draft *draft, const struct record *record);
/* Adds the digest's totals, and frees the draft. */
byte_buffer summary_finish(struct summary_draft *draft, const struct digest *digest,
			   const struct stack_store *store);

/* Adds a chunk's content to one of the two; the other is NULL. */
void summary_load(struct wire content, struct stack_store *store, struct ticks *ticks,
		  struct digest *digest);
