#include "collect/calls/callers.h"

#include "stacks/stacks.h"

struct callers {
	struct symbols *symbols;
	struct stacks stacks;
	struct user_calls calls;
	bool looked; /* at the mappings, during this tick */
};

static void look(struct callers *callers)
{
	struct error ignored;

	/* Once the process has gone, what was last seen of it serves. */
	space_map_current(callers->calls.space, &ignored);
	callers->looked = true;
}

struct callers *callers_open(pid_t pid)
{
	struct callers *callers = alloc_zeroed(1, sizeof(*callers));

	callers->symbols = symbols_new();
	stacks_init(&callers->stacks, callers->symbols);
	callers->calls.space = space_new(callers->symbols, pid);
	callers->calls.unwound = (struct unwind_result){ .end = UNWIND_COMPLETE, .count = 1 };
	look(callers);
	return callers;
}

void callers_tick(struct callers *callers)
{
	callers->looked = false;
	stacks_trim(&callers->stacks);
}

const struct stack *callers_at(struct callers *callers, uint64_t return_address)
{
	if (!return_address)
		return NULL;

	uint64_t within_call = return_address - 1;

	/* Only an address in no file has no offset. */
	if (!callers->looked && !space_key(callers->calls.space, within_call).offset)
		look(callers);
	callers->calls.addresses[0] = within_call;
	return stacks_user(&callers->stacks, &callers->calls);
}

void callers_close(struct callers *callers)
{
	stacks_free(&callers->stacks);
	space_free(callers->calls.space);
	symbols_free(callers->symbols);
	free(callers);
}
