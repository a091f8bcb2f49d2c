/* A record of any type, with fields that make no sense. */
#pragma once

#include "property.h"
#include "recording.h"

#include "recording/schema.h"

#define MOST_COUNTS 70

struct any_values {
	uint64_t (*number)(void);
	const char *(*stack)(void);	  /* as scratch_stack() takes it */
	uint64_t counts[2 * MOST_COUNTS]; /* the last record points here */
};

static inline struct record any_record(struct scratch *scratch, struct any_values *any)
{
	static const char *const texts[] = { "",     "a",      "1e999", "\x1b[2J\xff\n",
					     "%s%n", "</svg>", "a,b",	"\u65E5" };
	struct record record = { 0 };
	const struct schema *schema;

	do
		record.type = any_below(RECORD_TYPE_COUNT);
	while (!(schema = schema_of(record.type)));
	for (size_t i = 0; i < LENGTH(any->counts); i++)
		any->counts[i] = any->number();
	record.span_ns = any->number();
	for (size_t i = 0; i < schema->field_count; i++) {
		void *value = (char *)&record + schema->fields[i].offset;

		switch (schema->fields[i].kind) {
		case FIELD_NUMBER:
			*(uint64_t *)value = any->number();
			break;
		case FIELD_REAL:
			*(double *)value = (double)(int64_t)any->number();
			break;
		case FIELD_STRING:
			*(const char **)value = ANY_OF(texts);
			break;
		case FIELD_COUNTS:
			((struct counts *)value)->items = any->counts + any_below(MOST_COUNTS);
			((struct counts *)value)->count = any_below(MOST_COUNTS);
			break;
		case FIELD_STACK:
			*(const struct stack **)value = scratch_stack(scratch, any->stack());
			break;
		}
	}
	return record;
}
