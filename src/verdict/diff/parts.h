/* The steps of conclusion_reach(). */
#pragma once

#include "verdict/diff/conclusion.h"
#include "verdict/diff/words.h"
#include "verdict/rules.h"

/* Whether packets were known to find room, so that its rate is only what was offered. */
bool side_keeps_up(const struct conclusion *conclusion, enum when when);

static inline enum limit side_limit(const struct conclusion *conclusion, enum when when)
{
	return conclusion->verdicts[when].decisive->limit;
}

/* experiment.c: where one setting changed, rewrites the summary to say what that proved. */
void conclude_experiment(struct conclusion *conclusion);

/* caveats.c: also lowers the confidence where they call for it. */
void conclude_caveats(struct conclusion *conclusion);
