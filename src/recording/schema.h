/* Which fields each type of record has, in their order on disk. The writer and reader walk it. */
#pragma once

#include <stdbool.h>

#include "recording/record.h"

#define COUNTS_MAX 65536

enum field_kind {
	FIELD_NUMBER,
	FIELD_REAL, /* a double, stored as the number with the same bits */
	FIELD_STRING,
	FIELD_COUNTS,
	FIELD_STACK,
};

/* What becomes of it when ticks are merged. All of a type's fields have a rule, or none. */
enum field_merge {
	MERGE_NEVER,
	MERGE_KEY, /* ticks that differ in it stay apart */
	MERGE_SUM,
	MERGE_MOST,
	MERGE_LEAST,
	MERGE_FIRST,
	MERGE_LAST,
};

struct field {
	enum field_kind kind;
	enum field_merge merge;
	size_t offset; /* in struct record */
};

struct schema {
	bool is_description;
	size_t key_fields; /* the first so many tell one description from another */
	const struct field *fields;
	size_t field_count;
};

/* NULL for a type that this version does not know. */
const struct schema *schema_of(uint64_t type);
