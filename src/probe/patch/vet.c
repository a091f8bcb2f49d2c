/*
 * Under a hook, a function finds another return address on the stack and only a copy of what lies
 * above it. So its code is searched for whatever reaches that high. The unwind data says, for each
 * instruction, how far above rsp or rbp that is.
 */
#include "probe/patch/vet.h"

#include <sys/param.h>
#include <sys/syscall.h>

#include "symbols/declared.h"
#include "symbols/imports.h"

#define WORD_BYTES 8
#define MAX_TAIL_CALL_DEPTH 3

const char *imported_callee(const struct loaded *module, const struct instruction *call)
{
	const struct function *stub = call->target ? loaded_name(module, call->target) : NULL;

	if (stub)
		return stub->plt ? stub->name : NULL;
	return call->relative_at ? imports_name(module, call->reference) : NULL;
}

static const char *vet_entry(const struct body *body)
{
	const struct loaded *module = body->module;
	uint64_t start = body->own.start;
	const struct function *named = loaded_name(module, start);
	const char *objection = vet_names(module, start);
	struct rule rule;

	if (objection)
		return objection;
	bool has_rule = loaded_rule(module, start, &rule);
	if (has_rule && (rule.flags & RULE_SIGNAL))
		return objection_restores_signal;
	if (start == module->object->header.e_entry + module->bias ||
	    (has_rule && (rule.flags & RULE_OUTERMOST)))
		return objection_is_entry_point;
	if ((has_rule && frame_bytes_at(module, start) != WORD_BYTES) ||
	    (named && (named->plt || strstr(named->name, ".cold"))))
		return "it is only a part of a function, which jumps to it";
	return body->is_whole ? NULL : "not all of its code can be found and decoded";
}

static void need_bytes(struct needs *needs, int64_t bytes, bool is_guess)
{
	needs->stack_bytes = MAX(needs->stack_bytes, roundup(MIN(bytes, INT32_MAX), WORD_BYTES));
	needs->is_guess |= is_guess;
}

static void vet_stack_use(struct needs *needs, const struct instruction *instruction,
			  const struct place *frame)
{
	enum stack_base base = frame->base == REGISTER_SP ? BASE_RSP : BASE_RBP;
	bool is_bare = base == BASE_RSP && frame->offset == WORD_BYTES;
	int64_t above = (int64_t)instruction->displacement - frame->offset;

	if (frame->expression || (frame->base != REGISTER_SP && frame->base != REGISTER_FP) ||
	    (instruction->copies_rsp && is_bare)) {
		need_bytes(needs, STACK_BYTES_OPEN_ENDED, true);
		return;
	}
	if (instruction->loads_rsp && base == BASE_RSP)
		needs->objection = objection_switches_stacks;
	else if (instruction->is_pop && is_bare)
		needs->objection = objection_uses_return_address;
	if (instruction->base != base || above < -WORD_BYTES ||
	    (instruction->changes_rsp && !instruction->accessed_bytes))
		return;
	if (!instruction->accessed_bytes || instruction->is_indexed)
		need_bytes(needs, MAX(above, 0) + STACK_BYTES_OPEN_ENDED, true);
	else if (above >= 0)
		need_bytes(needs, above + instruction->accessed_bytes, false);
	else if (!instruction->is_atomic) /* a fence is an atomic no-op on the top of the stack */
		needs->objection = objection_uses_return_address;
}

/* Without unwind data, the frame is known only until rsp first changes. */
static void vet_stack(struct needs *needs, const struct body *body)
{
	bool is_untouched = true;
	struct rule rule;

	array_each(instruction, &body->code) {
		if (instruction->base != BASE_OTHER || instruction->loads_rsp ||
		    instruction->copies_rsp || instruction->is_pop) {
			if (loaded_rule(body->module, instruction->address, &rule))
				vet_stack_use(needs, instruction, &rule.frame);
			else if (is_untouched)
				vet_stack_use(needs, instruction, &rule_leaf.frame);
			else if (instruction->loads_rsp)
				needs->objection = objection_switches_stacks;
			else
				need_bytes(needs, STACK_BYTES_OPEN_ENDED, true);
		}
		is_untouched &= !instruction->changes_rsp;
	}
}

static const char *vet_system_calls(const struct body *body)
{
	uint32_t number = UINT32_MAX;

	array_each(instruction, &body->code) {
		if (instruction->sets_eax)
			number = instruction->immediate;
		if (!instruction->is_syscall)
			continue;
		if (number == SYS_rt_sigreturn)
			return objection_restores_signal;
		if (number == SYS_vfork)
			return objection_returns_twice;
	}
	return NULL;
}

static struct needs vet_to_depth(const struct body *body, int depth);

/* The function that it jumps to runs in its place, and so has a say. */
static void vet_tail_call(struct needs *needs, const struct body *body,
			  const struct instruction *jump, int depth)
{
	const char *imported = imported_callee(body->module, jump);
	struct needs theirs = { imported ? vet_name(imported) : NULL, STACK_BYTES_PASSED_ON, true };
	struct body callee = { 0 };

	if (!imported && depth > 0 && jump->target &&
	    body_read(&callee, body->module, jump->target))
		theirs = vet_to_depth(&callee, depth - 1);
	body_free(&callee);
	need_bytes(needs, theirs.stack_bytes, theirs.is_guess);
	needs->objection = needs->objection ?: theirs.objection;
}

static struct needs vet_to_depth(const struct body *body, int depth)
{
	struct needs needs = { .objection = vet_entry(body) ?: vet_system_calls(body) };
	struct table seen = { 0 };

	if (!needs.objection)
		vet_stack(&needs, body);
	array_each(jump, &body->code) {
		uint64_t where = jump->target ?: jump->address;

		if (needs.objection || !body_is_tail_call(body, jump) ||
		    table_find(&seen, &where, sizeof(where)))
			continue;
		table_get(&seen, &where, sizeof(where), 1);
		vet_tail_call(&needs, body, jump, depth);
	}
	table_free(&seen);
	return needs;
}

struct needs vet_body(const struct body *body)
{
	struct needs needs = vet_to_depth(body, MAX_TAIL_CALL_DEPTH);

	if (needs.is_guess && !needs.objection)
		need_bytes(&needs, (int64_t)declared_parameter_bytes(body->module, body->own.start),
			   true);
	if (needs.stack_bytes > STACK_BYTES_MAX && !needs.objection)
		needs.objection = "it may take over 4096 bytes of arguments on the stack";
	return needs;
}
