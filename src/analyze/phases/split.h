/* Finds where several signals, read at the same steps, change for good. */
#pragma once

#include <stdbool.h>

#include "base/array.h"

#define SPLIT_SIGNALS 8

/* Each is scaled so that a difference of 1 matters and less does not. NAN if it was not read. */
struct split_step {
	float signals[SPLIT_SIGNALS];
};

struct split_rules {
	size_t least_steps; /* in a stretch */
	size_t most_stretches;
	unsigned urgent_signals; /* a bit for each whose changes are the last to be given up */
};

struct stretch {
	size_t first, count;	     /* its steps */
	double means[SPLIT_SIGNALS]; /* NAN if it was read in too few of them */
	bool is_mixed;		     /* it holds changes for which there was no room */
};

typedef ARRAY(struct stretch) stretch_list;

/* The stretches cover all steps, in order. The caller frees the list. */
stretch_list split_steps(const struct split_step *steps, size_t count, struct split_rules rules);
