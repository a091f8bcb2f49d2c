#include "recording/entry.h"

#include <ctype.h>

#include "base/text.h"

void entry_put_counts(byte_buffer *out, struct counts counts)
{
	size_t count = MIN(counts.count, COUNTS_MAX);

	while (count && !counts.items[count - 1])
		count--;
	wire_put_number(out, count);
	for (size_t i = 0; i < count; i++)
		wire_put_number(out, counts.items[i]);
}

void entry_put_fields(byte_buffer *out, const struct record *record, size_t count,
		      struct dictionary_writer *dictionary, byte_buffer *definitions)
{
	const struct field *fields = schema_of(record->type)->fields;

	for (size_t i = 0; i < count; i++) {
		const void *value = (const char *)record + fields[i].offset;

		switch (fields[i].kind) {
		case FIELD_NUMBER:
			wire_put_number(out, *(const uint64_t *)value);
			break;
		case FIELD_REAL:
			wire_put_real(out, *(const double *)value);
			break;
		case FIELD_STRING:
			wire_put_string(out, *(const char *const *)value);
			break;
		case FIELD_COUNTS:
			entry_put_counts(out, *(const struct counts *)value);
			break;
		case FIELD_STACK:
			wire_put_number(out, dictionary_define(dictionary,
							       *(const struct stack *const *)value,
							       definitions));
			break;
		}
	}
}

static struct counts take_counts(uint64_t **room, struct wire *in)
{
	uint64_t stated = wire_take_number(in);
	struct counts counts = { *room, MIN(stated, MIN(wire_left(in), COUNTS_MAX)) };

	for (size_t i = 0; i < counts.count; i++)
		*(*room)++ = wire_take_number(in);
	return counts;
}

static void free_texts(struct decoder *decoder)
{
	array_each(text, &decoder->texts)
		free(*text);
	decoder->texts.count = 0;
}

static const char *take_text(struct decoder *decoder, struct wire *in)
{
	const char *text = wire_take_string(in), *rest = text;

	while (*rest && isascii(*rest))
		rest++;
	return *rest ? *array_push(&decoder->texts) = text_valid(text) : text;
}

struct record entry_decode(struct decoder *decoder, const struct entry *entry)
{
	const struct schema *schema = schema_of(entry->type);
	struct wire in = entry->fields;
	struct record record = { entry->type, .time_ns = entry->time_ns,
				 .span_ns = entry->span_ns };

	/* A number takes a byte or more, so the room never has to move. */
	(void)array_slot(&decoder->numbers, MIN(wire_left(&in), schema->field_count * COUNTS_MAX));
	uint64_t *room = decoder->numbers.items;

	free_texts(decoder);
	for (size_t i = 0; i < schema->field_count; i++) {
		void *value = (char *)&record + schema->fields[i].offset;

		switch (schema->fields[i].kind) {
		case FIELD_NUMBER:
			*(uint64_t *)value = wire_take_number(&in);
			break;
		case FIELD_REAL:
			*(double *)value = wire_take_real(&in);
			break;
		case FIELD_STRING:
			*(const char **)value = take_text(decoder, &in);
			break;
		case FIELD_COUNTS:
			*(struct counts *)value = take_counts(&room, &in);
			break;
		case FIELD_STACK:
			*(const struct stack **)value = store_stack(
				decoder->dictionary.store,
				dictionary_stack(&decoder->dictionary, wire_take_number(&in)).id);
			break;
		}
	}
	return record;
}

void decoder_free(struct decoder *decoder)
{
	free_texts(decoder);
	array_free(&decoder->texts);
	array_free(&decoder->numbers);
	dictionary_forget(&decoder->dictionary);
}

struct record record_copy(const struct record *record)
{
	const struct schema *schema = schema_of(record->type);
	struct record copy = *record;

	for (size_t i = 0; i < schema->field_count; i++) {
		void *value = (char *)&copy + schema->fields[i].offset;
		struct counts *counts = value;

		if (schema->fields[i].kind == FIELD_STRING)
			*(const char **)value = alloc_string(*(const char **)value);
		else if (schema->fields[i].kind == FIELD_COUNTS && !counts->count)
			counts->items = NULL;
		else if (schema->fields[i].kind == FIELD_COUNTS)
			counts->items = memcpy(alloc_resize(NULL, counts->count, sizeof(uint64_t)),
					       counts->items, counts->count * sizeof(uint64_t));
	}
	return copy;
}

void record_free(struct record *record)
{
	const struct schema *schema = schema_of(record->type);

	for (size_t i = 0; i < schema->field_count; i++) {
		void *value = (char *)record + schema->fields[i].offset;

		if (schema->fields[i].kind == FIELD_STRING)
			free(*(char **)value);
		else if (schema->fields[i].kind == FIELD_COUNTS)
			free((void *)((struct counts *)value)->items);
	}
}
