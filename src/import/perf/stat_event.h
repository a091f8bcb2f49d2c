/* The names of events as perf stat prints them. */
#pragma once

#include <stdbool.h>

#include "base/alloc.h"

/* More columns than this are never joined into one name or number. */
#define STAT_MAX_TERMS 32

#define STAT_SOFTWARE "software"
#define STAT_UNCORE "uncore"
#define STAT_PRINTED "printed" /* no event, but a share of top-down */

struct stat_event {
	const char *name; /* in lower case, without modifiers or a hybrid's PMU */
	const char *pmu;  /* "cpu", "cpu_core", "cpu_atom", STAT_SOFTWARE or STAT_UNCORE */
	char mode;	  /* 'u' or 'k' if it counts only there, or 0 */
};

/* Whether the word could be an event, and is not just a word. */
bool stat_is_event(const char *word);

/* Whether nothing but perf prints such a name after a number. */
bool stat_is_surely_event(const char *word);

struct stat_event stat_event_parse(struct arena *arena, const char *word, const char *instance);

bool stat_event_is_core(const struct stat_event *event);
