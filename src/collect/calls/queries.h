/* From the run's --call options to one process's functions, whichever way they are timed. */
#pragma once

#include "collect/source.h"
#include "symbols/search.h"

struct query_plan {
	struct collection *collection;
	pid_t pid;
	struct search *search;

	/* Fails, with the reason, for a function that cannot be timed. */
	int (*plan_function)(void *context, const struct found_function *function, bool is_late,
			     struct error *err);
	void *context;
};

/*
 * Plans the functions of each option that has some by now, and marks it in found[]. Records those
 * that are refused. Returns whether any was planned. Unless it is late, it fails if an option's
 * were all refused.
 */
int queries_plan(const struct query_plan *plan, bool *found, bool is_late, struct error *err);
