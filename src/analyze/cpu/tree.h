/* The top-down tree of one scope: its shares, which of them can be true, and the path that matters.
 */
#pragma once

#include "analyze/cpu/evaluate.h"

struct node {
	const struct metric *metric;
	double pct;
	double coverage_pct;
	double weight; /* see struct estimate */
	bool matters;  /* it passes its threshold */
	bool on_path;  /* from level 1 to the bottleneck */
};

struct tree {
	ARRAY(struct node) nodes;      /* each is followed by those below it */
	const struct node *bottleneck; /* the deepest on the path; NULL if nothing stands out */
	/* Why all of it, or else some of its deeper nodes, were left out. Empty if none was. */
	char refusal[160];
};

void tree_build(struct tree *tree, struct scope scope);
void tree_free(struct tree *tree);

/* NULL if it was not measured. */
const struct node *tree_node(const struct tree *tree, const char *name);

static inline double tree_pct(const struct tree *tree, const char *name)
{
	const struct node *node = tree_node(tree, name);

	return node ? node->pct : NAN;
}
