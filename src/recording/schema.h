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

struct field {
	enum field_kind kind;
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
