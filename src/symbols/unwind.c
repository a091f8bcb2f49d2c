/*
 * Most programs keep no frame pointers, but nearly all carry .eh_frame, which exceptions need and
 * stripping leaves. For every instruction it gives a rule: how to compute the frame's address from
 * the registers, and where the caller's registers and the return address were saved. Applying rule
 * after rule leads out to a function that says it has no caller.
 *
 * Working out a rule means running a small program, which libdw does. Samples fall on the same few
 * addresses again and again, so the rules are cached, and a step is then a few loads and additions.
 */
#include "symbols/unwind.h"

#include "symbols/hook_mark.h"
#include "symbols/recover.h"
#include "symbols/shared.h"

struct walk {
	struct space *space;
	struct cursor cursor;
	bool interrupted; /* the frame was stopped at any instruction, and not at a call */
	bool guessed;	  /* it was reached through a frame pointer */
	bool recovered;	  /* the walk has relied on recover_frame_base() */
};

static bool locate(struct cursor *cursor, const struct place *place, uint64_t *result)
{
	if (place->expression)
		return cursor_evaluate(cursor, place->expression, place->operations, result);
	if (place->base == BASE_FRAME) {
		*result = cursor->frame + place->offset;
		return true;
	}
	*result = cursor->registers.values[place->base] + place->offset;
	return registers_know(&cursor->registers, place->base);
}

static void restore(struct cursor *cursor, const struct place *place, struct registers *caller)
{
	uint64_t value;
	bool known = locate(cursor, place, &value);

	if (known && place->in_memory) {
		/* Compilers do not update the rule when an epilogue pops a register. */
		if (value < cursor->stack->address && place->target != REGISTER_PC)
			return;
		known = cursor_read(cursor, value, sizeof(value), &value);
	}
	if (known)
		registers_set(caller, place->target, value);
	else
		caller->known &= ~(UINT64_C(1) << place->target);
}

static bool find_frame(struct walk *walk, const struct rule *rule, uint64_t address)
{
	struct cursor *cursor = &walk->cursor;

#if defined(__aarch64__)
	/* A frame record can lie anywhere in its frame, so it did not give the stack pointer. */
	const struct place *record = rule_saved(rule, REGISTER_FP);
	if (walk->guessed && record && !(rule->flags & RULE_SIGNAL)) {
		cursor->frame = cursor->registers.values[REGISTER_FP] - record->offset;
		return true;
	}
#endif
	if (locate(cursor, &rule->frame, &cursor->frame))
		return true;
	if (rule->frame.expression || (rule->flags & RULE_GUESSED) ||
	    !recover_frame_base(walk->space, cursor, rule, address))
		return false;
	walk->recovered = true;
	return locate(cursor, &rule->frame, &cursor->frame);
}

static bool made_progress(const struct registers *callee, const struct registers *caller)
{
	if (caller->values[REGISTER_SP] == callee->values[REGISTER_SP])
		return caller->values[REGISTER_PC] != callee->values[REGISTER_PC];
	return caller->values[REGISTER_SP] > callee->values[REGISTER_SP];
}

static bool step(struct walk *walk, const struct rule *rule, uint64_t address)
{
	struct cursor *cursor = &walk->cursor;

	if ((rule->flags & RULE_GUESSED) && walk->interrupted &&
	    recover_is_leaf(walk->space, cursor, address))
		rule = &rule_leaf;
	if (!find_frame(walk, rule, address))
		return false;

	struct registers caller = cursor->registers;
	registers_set(&caller, REGISTER_SP, cursor->frame);
	for (uint32_t i = 0; i < rule->count; i++)
		restore(cursor, &rule->restores[i], &caller);
	if (!registers_know(&caller, REGISTER_PC) || !registers_know(&caller, REGISTER_SP))
		return false;
	caller.values[REGISTER_PC] = return_address_bits(caller.values[REGISTER_PC]);

	walk->interrupted = rule->flags & RULE_SIGNAL;
	walk->guessed = rule->flags & RULE_GUESSED;
	/* A signal handler may have a stack of its own, anywhere. */
	if (!walk->interrupted && !made_progress(&cursor->registers, &caller))
		return false;
	cursor->registers = caller;
	return true;
}

/* Where the rule does not say so, the ABI's mark is a frame pointer of zero. */
static bool is_outermost(const struct walk *walk, const struct rule *rule)
{
	const struct registers *registers = &walk->cursor.registers;

	if (rule->flags & RULE_OUTERMOST)
		return true;
	if (!(rule->flags & RULE_AT_ENTRY) && !(walk->guessed && (rule->flags & RULE_GUESSED)))
		return false;
	return registers_know(registers, REGISTER_FP) && registers->values[REGISTER_FP] == 0;
}

/* Such a frame would be put down to a function that never ran. */
static bool is_hook(struct cursor *cursor, const struct rule *rule)
{
	const uint64_t *values = cursor->registers.values;
	uint64_t slot = values[REGISTER_FP] + HOOK_HOST_SLOT;
	uint64_t host;

	return rule->frame.base == REGISTER_FP && !(rule->flags & RULE_GUESSED) &&
	       registers_know(&cursor->registers, REGISTER_FP) && slot >= values[REGISTER_SP] &&
	       cursor_read(cursor, slot, sizeof(host), &host) &&
	       values[REGISTER_PC] - host == HOOK_HOST_CALL_BYTES;
}

static enum unwind_end walk_out(struct walk *walk, uint64_t *addresses, size_t capacity,
				size_t *count, size_t *certain)
{
	const struct cursor *cursor = &walk->cursor;

	for (;;) {
		/* A call may be its function's last instruction, so look just before its return. */
		uint64_t pc = cursor->registers.values[REGISTER_PC];
		uint64_t address = walk->interrupted ? pc : pc - 1;
		const struct range *range = ranges_at(&walk->space->code, address);

		if (!range && *count > 0)
			return UNWIND_FAILED;
		if (*count == capacity)
			return UNWIND_TOO_DEEP;

		const struct rule *rule = space_rule(walk->space, range, address);
		/* Nothing called a signal trampoline: the kernel made up the return to its start.
		 */
		addresses[*count] = rule->flags & RULE_SIGNAL ? pc : address;
		*count += *count == 0 || !is_hook(&walk->cursor, rule);
		if (!walk->recovered)
			*certain = *count;
		if (is_outermost(walk, rule))
			return UNWIND_COMPLETE;
		if (!step(walk, rule, address))
			return cursor->used_bytes > cursor->stack->size ? UNWIND_OUT_OF_STACK
									: UNWIND_FAILED;
	}
}

struct unwind_result unwind(struct space *space, const struct registers *registers,
			    const struct stack_copy *stack, uint64_t *addresses, size_t capacity)
{
	struct walk walk = {
		.space = space,
		.cursor = { .registers = *registers, .stack = stack },
		.interrupted = true,
	};
	struct unwind_result result = { 0 };
	size_t certain = 0;

	result.end = walk_out(&walk, addresses, capacity, &result.count, &certain);
	result.used_bytes = walk.cursor.used_bytes;
	/* A recovered frame that leads nowhere was probably a stale one. */
	if (result.end == UNWIND_FAILED)
		result.count = certain;
	return result;
}
