/* A record as an entry of a chunk, and back. */
#pragma once

#include <sys/param.h>

#include "recording/dictionary.h"
#include "recording/schema.h"

/* Zeroed, it is before a chunk's first. */
struct entry {
	uint64_t type;
	uint64_t time_ns, span_ns;
	uint64_t middle_ns; /* which says where it belongs */
	struct wire fields;
};

struct decoder {
	struct dictionary_reader dictionary;
	/* What the last record points to. */
	ARRAY(uint64_t) numbers;
	ARRAY(char *) texts;
};

/* Appends the first `count` fields, and to definitions whatever is new about their stacks. */
void entry_put_fields(byte_buffer *out, const struct record *record, size_t count,
		      struct dictionary_writer *dictionary, byte_buffer *definitions);
void entry_put_counts(byte_buffer *out, struct counts counts);

/* Moves on from the entry before. */
static inline bool entry_take(struct wire *content, struct entry *entry)
{
	if (!wire_take_entry(content, &entry->type, &entry->fields))
		return false;
	entry->time_ns = wire_take_difference(&entry->fields, entry->time_ns);

	uint64_t stated_span_ns = wire_take_number(&entry->fields);
	entry->span_ns = MIN(stated_span_ns, entry->time_ns);
	entry->middle_ns = entry->time_ns - entry->span_ns / 2;
	return true;
}

static inline bool entry_is_event(const struct entry *entry)
{
	const struct schema *schema = schema_of(entry->type);

	return schema && !schema->is_description;
}

/* Its type must have a schema. The record's strings and counts last until the next call, and no
 * longer than the entry's bytes. */
struct record entry_decode(struct decoder *decoder, const struct entry *entry);

void decoder_free(struct decoder *decoder);

/* One that owns its strings and counts, until record_free(). */
struct record record_copy(const struct record *record);
void record_free(struct record *record);
