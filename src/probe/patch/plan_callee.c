/*
 * A call is hooked by pointing it elsewhere. One that is shorter than five bytes, as through a
 * register, takes the instructions before it along, so that it still returns to the same place.
 */
#include <inttypes.h>
#include <sys/param.h>

#include "probe/patch/plan.h"
#include "symbols/imports.h"

#define RETURN_ADDRESS_BYTES 8
#define LONGEST_PATCH 15

/* A wrapper of a system call is short, or is shorter still and calls one. */
#define WRAPPER_MAX_INSTRUCTIONS 128
#define OUTER_WRAPPER_MAX_INSTRUCTIONS 48
#define WRAPPER_MAX_DEPTH 2

/* Where the call leads, if that can be known now. */
static uint64_t destination(struct planner *planner, const struct instruction *call)
{
	const char *imported = imported_callee(planner->body.module, call);

	return imported ? imports_definition(planner->search, imported) : call->target;
}

static bool read_body_at(struct body *body, struct search *search, uint64_t address)
{
	struct loaded *module = address ? search_module_at(search, address) : NULL;

	return module && body_read(body, module, address);
}

static bool is_libc_interface(const struct body *body)
{
	const struct code_symbol *alias = NULL;

	do
		alias = loaded_alias(body->module, body->own.start, alias);
	while (alias && !alias->is_exported);
	return alias && strncmp(body->module->name, "libc.so", strlen("libc.so")) == 0;
}

/* Locks make system calls only when contended, and the clocks only without the vDSO. */
static bool is_wrapper(struct search *search, uint64_t address, int depth)
{
	struct body body = { 0 };
	bool makes_call = false;
	bool does_more = false;

	if (read_body_at(&body, search, address) && body.code.count <= WRAPPER_MAX_INSTRUCTIONS) {
		bool may_delegate = depth > 0 &&
				    body.code.count <= OUTER_WRAPPER_MAX_INSTRUCTIONS &&
				    is_libc_interface(&body);

		array_each(each, &body.code) {
			bool leaves = each->flow == FLOW_CALL || body_is_tail_call(&body, each);

			does_more |= each->is_atomic || (leaves && !each->target);
			makes_call |=
				each->is_syscall || (leaves && may_delegate &&
						     is_wrapper(search, each->target, depth - 1));
		}
	}
	body_free(&body);
	return makes_call && !does_more;
}

struct known_callee {
	struct needs needs;
	bool is_function;
	bool is_wrapper;
};

/* Many calls lead to the same few functions, so each is read once. */
static const struct known_callee *get_callee(struct planner *planner,
					     const struct instruction *call)
{
	uint64_t address = destination(planner, call);
	/* With its module, since another may be loaded at the same address. */
	const uint64_t key[] = { address, (uintptr_t)search_module_at(planner->search, address) };
	struct known_callee *known = table_find(&planner->callees, key, sizeof(key));
	struct body body = { 0 };

	if (known)
		return known;
	known = table_get(&planner->callees, key, sizeof(key), sizeof(*known));
	known->is_function = read_body_at(&body, planner->search, address);
	if (known->is_function) {
		known->needs = vet_body(&body);
		known->is_wrapper = is_wrapper(planner->search, address, WRAPPER_MAX_DEPTH);
	}
	body_free(&body);
	return known;
}

static struct needs vet_callee(struct planner *planner, const struct instruction *call)
{
	const char *imported = imported_callee(planner->body.module, call);
	struct needs needs = { NULL, STACK_BYTES_OPEN_ENDED, true };
	const struct known_callee *callee = get_callee(planner, call);

	if (callee->is_function)
		needs = callee->needs;
	else if (call->target && !imported)
		needs.objection = "it leads to no known function";
	if (imported) {
		/* The loader may bind it to another definition than the one we found. */
		needs.objection = vet_name(imported) ?: needs.objection;
		needs.stack_bytes = MAX(needs.stack_bytes, STACK_BYTES_PASSED_ON);
		needs.is_guess = true;
	}

	/* A call's arguments lie within its caller's frame, all of which can be read. */
	uint32_t frame_bytes = frame_bytes_at(planner->body.module, call->address);
	if (needs.is_guess && call->flow == FLOW_CALL && frame_bytes >= RETURN_ADDRESS_BYTES) {
		needs.stack_bytes =
			MIN(needs.stack_bytes, (frame_bytes - RETURN_ADDRESS_BYTES) & ~7U);
		needs.is_guess = false;
	}
	return needs;
}

/* Before a call they run with its return address just below rsp, and must leave that alone. */
static bool can_take_along(const struct instruction *before, const struct instruction *next,
			   const struct instruction *call)
{
	if (call->flow == FLOW_BRANCH ||
	    (call->flow == FLOW_CALL &&
	     (before->changes_rsp || (before->base == BASE_RSP && before->displacement < 0))))
		return false;
	return instruction_end(before) == next->address && before->flow == FLOW_ON &&
	       !before->is_immovable && !before->is_padding && !before->is_landing;
}

static const char *make_room(struct planner *planner, const struct instruction *call,
			     struct plan *plan)
{
	const struct instruction *first = call;
	uint64_t end = instruction_end(call);

	if (call->is_immovable || (!call->target && call->mentions_frame))
		return "it finds its callee through rsp or rbp, which a hook changes";
	for (; end - first->address < JUMP_BYTES; first--) {
		if (first == planner->body.code.items || !can_take_along(first - 1, first, call))
			return "it is too short to hold a jump";
	}
	if (end - first->address > LONGEST_PATCH ||
	    !is_on_one_page(first->address, end - first->address))
		return "it cannot be replaced in one write";
	if (first != call && planner_is_entered(planner, first->address + 1, end))
		return "other code jumps to it";
	plan->count = call - first + 1;
	memcpy(plan->moved, first, plan->count * sizeof(*first));
	return NULL;
}

static const char *plan_call(struct planner *planner, const struct instruction *call,
			     struct plan *plan)
{
	*plan = (struct plan){ .module = planner->body.module, .is_callee = true };

	const char *objection = make_room(planner, call, plan);
	if (objection)
		return objection;
	plan->needs = vet_callee(planner, call);
	return plan->needs.objection;
}

/* A jump through a register may as well be a switch's, unless it ends an epilogue. */
static bool is_call_site(const struct body *body, const struct instruction *instruction)
{
	bool ends_epilogue = instruction > body->code.items && instruction[-1].changes_rsp &&
			     instruction[-1].flow == FLOW_ON;

	return instruction->flow == FLOW_CALL ||
	       ((instruction->target || instruction->relative_at || ends_epilogue) &&
		body_is_tail_call(body, instruction));
}

const char *plan_callee(struct planner *planner, const struct callee *callee, struct plan *plan)
{
	if (planner_read(planner, callee->function)) {
		array_each(call, &planner->body.code) {
			if (call->address == callee->address && is_call_site(&planner->body, call))
				return plan_call(planner, call, plan);
		}
	}
	return "no call is there";
}

static const char *name_callee(const struct body *body, const struct instruction *call)
{
	struct loaded *module = body->module;
	const char *imported = imported_callee(module, call);
	struct name name;

	if (imported)
		return arena_string(module->strings, demangle(&name, imported));
	if (call->target)
		return loaded_label(module, call->target);
	return arena_printf(module->strings, "the indirect call at %s+0x%" PRIx64, module->name,
			    loaded_offset(module, call->address));
}

void plan_list_callees(struct planner *planner, uint64_t function, callees *list)
{
	struct plan plan;

	if (!planner_read(planner, function))
		return;
	array_each(call, &planner->body.code) {
		if (!is_call_site(&planner->body, call) || plan_call(planner, call, &plan))
			continue;
		*array_push(list) = (struct callee){
			.function = function,
			.address = call->address,
			.name = name_callee(&planner->body, call),
			.is_syscall = get_callee(planner, call)->is_wrapper,
		};
	}
}
