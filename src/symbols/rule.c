#include "symbols/rule.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

#define SAVED(number, at)                                                                 \
	{                                                                                 \
		.target = (number), .base = BASE_FRAME, .offset = (at), .in_memory = true \
	}

const struct rule rule_frame_pointer = {
	.flags = RULE_GUESSED,
	.count = 2,
	.frame = { .base = REGISTER_FP, .offset = 16 },
	.restores = { SAVED(REGISTER_FP, -16), SAVED(REGISTER_PC, -8) },
};

const struct rule rule_leaf = {
	.count = 1,
#if defined(__x86_64__)
	.frame = { .base = REGISTER_SP, .offset = 8 },
	.restores = { SAVED(REGISTER_PC, -8) },
#else
	.frame = { .base = REGISTER_SP },
	.restores = { { .target = REGISTER_PC, .base = REGISTER_LR } },
#endif
};

static bool set_simple(struct place *place, uint64_t base, uint64_t offset)
{
	place->base = base;
	place->offset = (int32_t)offset;
	return base <= BASE_FRAME && place->offset == (int64_t)offset;
}

static bool set_expression(struct place *place, const Dwarf_Op *operations, size_t count)
{
	place->expression = operations;
	place->operations = count;
	return count <= UINT8_MAX;
}

static bool read_frame_address(struct place *place, Dwarf_Frame *frame)
{
	Dwarf_Op *operations;
	size_t count;

	if (dwarf_frame_cfa(frame, &operations, &count) != 0 || count == 0)
		return false;
	if (count == 1 && operations->atom == DW_OP_bregx)
		return operations->number < REGISTER_COUNT &&
		       set_simple(place, operations->number, operations->number2);
	return set_expression(place, operations, count);
}

/* libdw gives every kind of rule as an expression, and builds the simple ones in our buffer. */
static bool read_place(struct place *place, const Dwarf_Op *operations, size_t count, bool simple)
{
	place->in_memory = operations[count - 1].atom != DW_OP_stack_value;
	if (!simple)
		return set_expression(place, operations, count);
	if (operations->atom == DW_OP_regx) {
		place->in_memory = false;
		return operations->number < REGISTER_COUNT &&
		       set_simple(place, operations->number, 0);
	}
	bool has_offset = count > 1 && operations[1].atom == DW_OP_plus_uconst;
	return set_simple(place, BASE_FRAME, has_offset ? operations[1].number : 0);
}

static bool read_register(struct rule *rule, Dwarf_Frame *frame, int column, unsigned target)
{
	struct place place = { .target = target };
	Dwarf_Op buffer[3];
	Dwarf_Op *operations;
	size_t count;

	if (dwarf_frame_register(frame, column, buffer, &operations, &count) != 0)
		return false;
	if (count > 0) {
		if (!read_place(&place, operations, count, operations == buffer))
			return false;
	} else if (target != REGISTER_PC) {
		return true;
	} else if (operations) {
		/* An undefined return address is how a thread's first function says so. */
		rule->flags |= RULE_OUTERMOST;
		return true;
	} else {
		place.base = column;
	}
	rule->restores[rule->count++] = place;
	return true;
}

static bool read_rule(struct rule *rule, Dwarf_Frame *frame)
{
	bool is_signal;
	int return_column = dwarf_frame_info(frame, NULL, NULL, &is_signal);

	*rule = (struct rule){ .flags = is_signal ? RULE_SIGNAL : 0 };
	if (return_column < 0 || return_column >= REGISTER_COUNT ||
	    !read_frame_address(&rule->frame, frame))
		return false;
	for (int number = 0; number < REGISTER_PC; number++) {
		if (!read_register(rule, frame, number, number))
			return false;
	}
	return read_register(rule, frame, return_column, REGISTER_PC);
}

bool rule_from_cfi(struct rule *rule, Dwarf_CFI *cfi, uint64_t address)
{
	Dwarf_Frame *frame;

	if (!cfi || dwarf_cfi_addrframe(cfi, address, &frame) != 0)
		return false;
	bool usable = read_rule(rule, frame);
	free(frame);
	return usable;
}

/* On x86-64 the trampoline is libc's, and has unwind data. On arm64 it is the vDSO's, and has none.
 */
bool rule_for_trampoline(struct rule *rule, const char *function)
{
	/* In struct rt_sigframe: siginfo, the head of ucontext, then the fault address. */
	enum {
		SAVED_REGISTERS_OFFSET = 128 + 176 + 8
	};

	if (strcmp(function, "__kernel_rt_sigreturn") != 0)
		return false;
	*rule = (struct rule){ .flags = RULE_SIGNAL, .frame.base = REGISTER_SP };
	for (int number = 0; number < REGISTER_COUNT; number++)
		rule->restores[rule->count++] =
			(struct place)SAVED(number, SAVED_REGISTERS_OFFSET + 8 * number);
	return true;
}

const struct place *rule_saved(const struct rule *rule, unsigned target)
{
	for (const struct place *place = rule->restores; place < rule->restores + rule->count;
	     place++) {
		if (place->target == target && place->in_memory && !place->expression)
			return place;
	}
	return NULL;
}
