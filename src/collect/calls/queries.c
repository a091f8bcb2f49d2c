#include "collect/calls/queries.h"

#include <errno.h>

static void record_refusals(const struct query_plan *plan, const char *query, size_t refused,
			    size_t matches, struct error why)
{
	char *what = alloc_printf("%scalls of %s", refused < matches ? "some " : "", query);

	if (matches > 1)
		error_set(&why, ENOTSUP, "%s (%zu of the %zu matches are refused)", why.message,
			  refused, matches);
	source_unavailable(plan->collection, what, plan->pid, &why);
	free(what);
}

static int plan_matches(const struct query_plan *plan, const char *query, bool is_late,
			struct error *err)
{
	found_functions found = { 0 };
	size_t refused = 0;
	struct error later;
	int rc = search_find(plan->search, query, &found, err);

	array_each(function, &found)
		refused += plan->plan_function(plan->context, function, is_late,
					       refused ? &later : err) < 0;
	if (refused)
		record_refusals(plan, query, refused, found.count, *err);
	if (rc == 0 && refused == found.count)
		rc = -ENOTSUP;
	array_free(&found);
	return rc;
}

int queries_plan(const struct query_plan *plan, bool *found, bool is_late, struct error *err)
{
	const name_list *queries = &plan->collection->options.calls;
	bool planned = false;

	for (size_t i = 0; i < queries->count; i++) {
		if (found[i] || !search_has(plan->search, queries->items[i]))
			continue;
		found[i] = true;

		int rc = plan_matches(plan, queries->items[i], is_late, err);
		if (rc < 0 && !is_late)
			return rc;
		planned |= rc == 0;
	}
	return planned;
}
