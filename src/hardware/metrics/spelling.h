/* One event's name, taken apart: perf's pmu/name,term=1/k and rNNNN, or Intel's NAME:c1:SUP. */
#pragma once

#include "hardware/catalog.h"

#define SPELLING_MAX_TERMS 16

struct term {
	const char *key;
	uint64_t value;
};

struct spelling {
	const char *pmu;  /* NULL if none is named */
	const char *base; /* the named event that the terms change; may be NULL */
	struct term terms[SPELLING_MAX_TERMS]; /* in order of their keys */
	size_t term_count;
	bool user_only, kernel_only;
};

/* A copy in lower case. */
char *spelling_lower(struct arena *arena, const char *text);

/* Takes text in lower case. False if some part is not understood. */
bool spelling_parse(struct spelling *spelling, struct arena *arena, const char *text);

/* Adds a term, or changes the one with that key. False if there is no room. */
bool spelling_set(struct spelling *spelling, const char *key, uint64_t value);

/* The terms as key=value, with the separator between them. */
const char *spelling_terms(const struct spelling *spelling, struct arena *arena,
			   const char *separator);
