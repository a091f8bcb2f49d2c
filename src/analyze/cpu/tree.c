#include "analyze/cpu/tree.h"

#include <stdio.h>

#include "hardware/topdown.h"

#define MAX_DEPTH 8
#define LEVEL_1_NODES 4
/* For a node that comes without a threshold. */
#define MATTERS_PCT 10

const struct node *tree_node(const struct tree *tree, const char *name)
{
	array_each(node, &tree->nodes)
		if (strcmp(node->metric->name, name) == 0)
			return node;
	return NULL;
}

static bool is_child(const struct metric *metric, const struct metric *parent)
{
	if (!parent || !metric->parent)
		return !parent && metric->level == 1;
	return metric->level == parent->level + 1 && strcmp(metric->parent, parent->name) == 0;
}

static bool is_refused(struct tree *tree, const struct metric *metric, double pct)
{
	if (isnan(pct) || topdown_share_is_possible(pct))
		return false;
	if (!*tree->refusal || metric->level == 1)
		snprintf(tree->refusal, sizeof(tree->refusal),
			 "%.60s comes to %.1f%%, which is impossible", metric->name, pct);
	return true;
}

/* Returns false if level 1 is impossible. A node that was not measured may have some below it. */
static bool add_below(struct tree *tree, struct scope scope, const struct metric *parent)
{
	const struct metric *metric;

	for (size_t i = 0; (metric = catalog_metric_at(scope.counters->catalog, i)); i++) {
		if (metric->level > MAX_DEPTH || !is_child(metric, parent))
			continue;

		struct estimate share = scope.counters->model_disputed
						? scope_printed(scope, metric->name)
						: scope_metric(scope, metric);
		if (is_refused(tree, metric, share.value)) {
			if (!parent)
				return false;
			continue;
		}
		if (!isnan(share.value))
			*array_push(&tree->nodes) = (struct node){
				.metric = metric,
				.pct = fmin(fmax(share.value, 0), 100),
				.coverage_pct = share.coverage_pct,
				.weight = share.weight,
			};
		add_below(tree, scope, metric);
	}
	return true;
}

static bool adds_up(struct tree *tree)
{
	size_t count = 0;
	double sum_pct = 0;

	array_each(node, &tree->nodes) {
		if (node->metric->level == 1) {
			count += topdown_is_level_1(node->metric->name);
			sum_pct += node->pct;
		}
	}
	/* Where AMD's fifth share was not counted, the four may well fall short. */
	if (sum_pct <= 100 + TOPDOWN_SUM_SLACK_PCT &&
	    (count < LEVEL_1_NODES || sum_pct >= 100 - TOPDOWN_SUM_SLACK_PCT))
		return true;
	snprintf(tree->refusal, sizeof(tree->refusal),
		 "the shares of level 1 add up to %.0f%%, not 100%%", sum_pct);
	return false;
}

static double value_of(void *tree, const char *name)
{
	return tree_pct(tree, name);
}

static struct node *heaviest_below(struct tree *tree, const struct metric *parent)
{
	struct node *heaviest = NULL;

	array_each(node, &tree->nodes)
		if (node->matters && is_child(node->metric, parent) &&
		    (!heaviest || node->pct > heaviest->pct))
			heaviest = node;
	return heaviest;
}

void tree_build(struct tree *tree, struct scope scope)
{
	struct node *step;

	*tree = (struct tree){ 0 };
	if (!add_below(tree, scope, NULL) || !adds_up(tree))
		tree_free(tree);
	array_each(node, &tree->nodes)
		node->matters = node->metric->threshold
					? metric_matters(scope.counters->catalog, node->metric,
							 value_of, tree)
					: node->pct >= MATTERS_PCT;
	while ((step = heaviest_below(tree, tree->bottleneck ? tree->bottleneck->metric : NULL))) {
		step->on_path = true;
		tree->bottleneck = step;
	}
}

void tree_free(struct tree *tree)
{
	array_free(&tree->nodes);
}
