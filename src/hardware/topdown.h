/* What is true of top-down shares on every CPU. */
#pragma once

#include <stdbool.h>
#include <string.h>

/* Counts taken in turns, and 8-bit fractions, put a share this far out without being wrong. */
#define TOPDOWN_SLACK_PCT 3
/* The same for the sum of level 1. */
#define TOPDOWN_SUM_SLACK_PCT 10

static inline bool topdown_share_is_possible(double pct)
{
	return pct >= -TOPDOWN_SLACK_PCT && pct <= 100 + TOPDOWN_SLACK_PCT;
}

/* The four that every CPU has. AMD's level 1 has a fifth, smt_contention. */
static inline bool topdown_is_level_1(const char *name)
{
	return strcmp(name, "retiring") == 0 || strcmp(name, "bad_speculation") == 0 ||
	       strcmp(name, "frontend_bound") == 0 || strcmp(name, "backend_bound") == 0;
}
