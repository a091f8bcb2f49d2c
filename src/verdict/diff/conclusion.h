/* What a comparison means. */
#pragma once

#include "analyze/diff/diff.h"
#include "verdict/verdict.h"

enum outcome {
	OUTCOME_SAME,
	OUTCOME_BETTER,
	OUTCOME_WORSE,
	OUTCOME_MIXED,
	OUTCOME_CHANGED, /* in a way that is neither */
	OUTCOME_UNKNOWN,
};

struct conclusion {
	const struct diff *diff;
	const struct verdict *verdicts; /* one for each side */

	enum outcome outcome;
	enum confidence confidence;
	const char *summary;
	const char *advice;		     /* may be NULL */
	const struct diff_figure *lead;	     /* the figure that it rests on, or NULL */
	const struct diff_function *culprit; /* the function behind that, or NULL */
	enum limit confirmed, cleared;	     /* by the change, as an experiment; else undecided */
	ARRAY(const char *) caveats;
	struct arena memory;
};

/* Both must outlive the conclusion. */
void conclusion_reach(struct conclusion *conclusion, const struct diff *diff,
		      const struct verdict verdicts[SIDES]);
void conclusion_free(struct conclusion *conclusion);

/* Better, worse, changed or same; unknown if only one side has the figure. */
enum outcome figure_outcome(const struct conclusion *conclusion, const struct diff_figure *figure);

/* Whether more or less traffic, and not the program, accounts for the way that the figure went. */
bool figure_follows_traffic(const struct conclusion *conclusion, const struct diff_figure *figure);

const char *outcome_name(enum outcome outcome);
