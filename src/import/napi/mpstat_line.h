/* One line of mpstat: a time or a word for "average", a CPU, and columns. */
#pragma once

#include <stdint.h>

#include "import/fields.h"

#define MPSTAT_NO_CLOCK (-1)
#define MPSTAT_HALF_DAY_S (12 * 3600)

enum mpstat_kind {
	MPSTAT_OTHER,
	MPSTAT_HEADER,
	MPSTAT_NODE_HEADER, /* the rows below it are NUMA nodes */
	MPSTAT_CPU_ROW,
	MPSTAT_ALL_ROW,
};

struct mpstat_line {
	const struct line *line;
	enum mpstat_kind kind;
	struct fields stamp;
	long clock_s; /* within half a day, so that both kinds of clock agree */
	uint64_t cpu;
	struct fields columns; /* names or numbers */
};

struct mpstat_line mpstat_line_read(struct document *document, const struct line *line);

/* mpstat writes no marks between thousands, so a comma or a point is the decimal mark. */
bool mpstat_number(const char *text, double *value);

/* Whether its numbers are shares that make up a whole CPU. */
bool mpstat_adds_up(const struct mpstat_line *row);
