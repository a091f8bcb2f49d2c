/* Top-down shares that a tool printed without their counts: checked, and put as figures. */
#pragma once

#include "import/perf/place.h"

struct share {
	struct when_where where;
	const struct line *line;
	const char *core_type; /* "cpu_atom"; NULL unless the CPU is hybrid */
	const char *name;
	const char *parent; /* NULL at level 1, or if the file does not tell */
	unsigned level;	    /* 0 if the file does not tell */
	double value;
	double coverage_pct; /* NAN if it is not stated */
};

typedef ARRAY(struct share) share_list;

/* "%  tma_backend_bound", "Backend_Bound:" and "backend bound" all give "backend_bound". */
const char *share_name(struct arena *arena, const char *text);

void share_put(struct import *import, const struct share *share, uint64_t end_ns, uint64_t span_ns);

/* Leaves out each interval and place with an impossible share, and fails if that is all of them. */
int shares_put(struct import *import, const struct document *document, share_list *shares,
	       struct error *err);
