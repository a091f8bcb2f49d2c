/* What a column of a scaling table holds, by its heading. */
#pragma once

#include <stdbool.h>

#include "recording/scaling_records.h"

enum column_kind {
	COLUMN_PLAIN, /* a rate, if its numbers look like one */
	COLUMN_CORES,
	COLUMN_RATE,
	COLUMN_OFFERED,
	COLUMN_OTHER,
};

struct heading {
	enum column_kind kind;
	enum rate_unit unit;
	double factor;
	bool forwards;
};

struct heading heading_of(const char *text);
/* Whether a row is a total or the like, and no measurement. */
bool row_sums_up(const char *text);
