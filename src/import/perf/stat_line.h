/* One line of perf stat's output, in any of its forms: plain, -x or -j. */
#pragma once

#include "import/perf/place.h"

enum stat_line_kind {
	STAT_OTHER,
	STAT_COUNT,
	STAT_BAD_COUNT, /* an event whose count is no number */
	STAT_REMARK,	/* goes on with the metrics of the count above it */
};

enum count_state {
	COUNT_VALID,
	COUNT_NOT_COUNTED,
	COUNT_NOT_SUPPORTED,
	COUNT_HIDDEN, /* only a share of top-down was printed */
};

struct stat_line {
	const struct line *source;
	struct when_where where;
	const char *event;
	const char *instance; /* the PMU in brackets after the event; may be empty */
	const char *cgroup;   /* may be NULL */
	const char *unit;
	const char *count_text;
	double count;
	double coverage_pct; /* NAN if it is not stated, as when it is 100 */
	enum count_state state;
	const char *doubt; /* for document_doubt(), or NULL */

	/* Of a remark. */
	bool has_share;	     /* it gives a percentage */
	const char *heading; /* "TopdownL1 (cpu_core)", if it starts such a block */
	const char *node;    /* the node of top-down that it gives, if any */
	double node_pct;
};

enum stat_line_kind stat_line_parse(struct stat_line *parsed, struct arena *arena,
				    const struct line *line);
