/* Choosing and numbering the places to hook in one process: functions, and their calls. */
#pragma once

#include "collect/calls/hooking.h"
#include "probe/patch/patcher.h"

struct sites {
	const struct hooking *hooking;
	pid_t pid;
	struct search *search;
	struct patcher *patcher;
	struct ledger *ledger;
	struct calls_shared *shared;

	/* Private. */
	ARRAY(uint64_t) functions; /* their addresses, by number less one */
	size_t functions_with_callees;
	unsigned callee_count;
};

/* As struct query_plan wants it, with the sites for context. */
int sites_plan_function(void *context, const struct found_function *function, bool is_late,
			struct error *err);

/* For the functions planned since this was last called. */
void sites_plan_callees(struct sites *sites);

/* Tells the ledger of those that the stub has stopped timing. */
void sites_dismiss_common_callees(struct sites *sites);

void sites_free(struct sites *sites);
