#include "collect/calls/sites.h"

#include <errno.h>

#define LATE_NOTE "it was hooked while the program ran, so its first calls may be missing"

static void describe(struct sites *sites, const struct found_function *function, int stack_bytes,
		     bool is_late)
{
	char *counters = counters_list(&sites->hooking->counters);
	char *note = alloc_printf("%s%s%s", function->note, is_late && *function->note ? "; " : "",
				  is_late ? LATE_NOTE : "");
	const struct timed_function_record record = {
		.name = function->name,
		.module = function->module,
		.method = CALL_PATCHED,
		.cost_ps = sites->hooking->cost.added_ps,
		.floor_ps =
			ledger_span_ns(sites->ledger, sites->hooking->cost.floor_ticks * PS_PER_NS),
		.stack_argument_bytes = stack_bytes,
		.counters = counters,
		.note = note,
	};

	ledger_add_function(sites->ledger, &record);
	free(counters);
	free(note);
}

/* Puts the function's name before the reason, and keeps the remedy. */
static int refuse(const struct found_function *function, struct error *err)
{
	struct error reason = *err;

	error_set(err, ENOTSUP, "cannot time %s: %s", function->name, reason.message);
	error_remedy(err, "%s", reason.remedy);
	return -ENOTSUP;
}

int sites_plan_function(void *context, const struct found_function *function, bool is_late,
			struct error *err)
{
	struct sites *sites = context;
	unsigned number = sites->functions.count + 1;

	if (number == CALL_FUNCTIONS)
		return error_set(err, ENOSPC, "cannot time %s: there is room for only %d functions",
				 function->name, CALL_FUNCTIONS - 1);

	int stack_bytes = patcher_hook_function(sites->patcher, function->address, number, err);

	if (stack_bytes < 0)
		return stack_bytes == -EEXIST ? 0 : refuse(function, err);
	*array_push(&sites->functions) = function->address;
	describe(sites, function, stack_bytes, is_late);
	return 0;
}

/* Returns false if there is no more room. */
static bool plan_callee(struct sites *sites, const struct callee *callee, unsigned function)
{
	unsigned number = sites->callee_count + 1;
	struct error why;

	if (number == CALL_CALLEES) {
		error_set(&why, ENOSPC,
			  "there is room to watch only %d of the places where the "
			  "timed functions make calls",
			  CALL_CALLEES - 1);
		error_remedy(&why, "time fewer functions");
		source_unavailable(sites->hooking->collection, "some slow callees", sites->pid,
				   &why);
		return false;
	}
	if (patcher_hook_callee(sites->patcher, callee, CALL_FUNCTIONS + number, &why) < 0)
		return true;
	sites->shared->sites[number].function = function;
	sites->callee_count = ledger_add_callee(sites->ledger, callee->name, callee->is_syscall);
	return true;
}

void sites_plan_callees(struct sites *sites)
{
	bool has_room = true;

	while (has_room && sites->functions_with_callees < sites->functions.count) {
		uint64_t address = sites->functions.items[sites->functions_with_callees++];
		callees list = { 0 };

		patcher_list_callees(sites->patcher, address, &list);
		array_each(callee, &list)
			has_room = has_room &&
				   plan_callee(sites, callee, sites->functions_with_callees);
		array_free(&list);
	}
}

void sites_dismiss_common_callees(struct sites *sites)
{
	for (unsigned number = 1; number <= sites->callee_count; number++)
		if (sites->shared->sites[number].is_common)
			ledger_dismiss_callee(sites->ledger, number);
}

void sites_free(struct sites *sites)
{
	array_free(&sites->functions);
}
