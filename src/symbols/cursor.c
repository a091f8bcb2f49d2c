/* DWARF's stack machine, less its branches: compilers put none in CFI, and so nothing can loop. */
#include "symbols/cursor.h"

#include <dwarf.h>

#define MAX_DEPTH 16

struct machine {
	struct cursor *cursor;
	uint64_t values[MAX_DEPTH];
	size_t depth;
};

static bool push(struct machine *machine, uint64_t value)
{
	if (machine->depth == MAX_DEPTH)
		return false;
	machine->values[machine->depth++] = value;
	return true;
}

static bool pop(struct machine *machine, uint64_t *value)
{
	if (machine->depth == 0)
		return false;
	*value = machine->values[--machine->depth];
	return true;
}

static bool push_register(struct machine *machine, uint64_t number, uint64_t offset)
{
	const struct registers *registers = &machine->cursor->registers;

	return registers_know(registers, number) &&
	       push(machine, registers->values[number] + offset);
}

static bool push_memory(struct machine *machine, uint64_t address, uint64_t size)
{
	uint64_t value;

	return size <= sizeof(value) && cursor_read(machine->cursor, address, size, &value) &&
	       push(machine, value);
}

static bool run_binary(struct machine *machine, uint8_t atom, uint64_t a, uint64_t b)
{
	switch (atom) {
	case DW_OP_plus:
		return push(machine, a + b);
	case DW_OP_minus:
		return push(machine, a - b);
	case DW_OP_mul:
		return push(machine, a * b);
	case DW_OP_and:
		return push(machine, a & b);
	case DW_OP_or:
		return push(machine, a | b);
	case DW_OP_xor:
		return push(machine, a ^ b);
	case DW_OP_shl:
		return push(machine, b < 64 ? a << b : 0);
	case DW_OP_shr:
		return push(machine, b < 64 ? a >> b : 0);
	case DW_OP_eq:
		return push(machine, a == b);
	case DW_OP_ne:
		return push(machine, a != b);
	case DW_OP_ge:
		return push(machine, (int64_t)a >= (int64_t)b);
	case DW_OP_gt:
		return push(machine, (int64_t)a > (int64_t)b);
	case DW_OP_le:
		return push(machine, (int64_t)a <= (int64_t)b);
	case DW_OP_lt:
		return push(machine, (int64_t)a < (int64_t)b);
	case DW_OP_swap:
		return push(machine, b) && push(machine, a);
	case DW_OP_over:
		return push(machine, a) && push(machine, b) && push(machine, a);
	default:
		return false;
	}
}

static bool run_on_top(struct machine *machine, const Dwarf_Op *operation, uint64_t top)
{
	uint64_t below;

	switch (operation->atom) {
	case DW_OP_drop:
		return true;
	case DW_OP_stack_value:
		return push(machine, top);
	case DW_OP_dup:
		push(machine, top);
		return push(machine, top);
	case DW_OP_neg:
		return push(machine, -top);
	case DW_OP_not:
		return push(machine, ~top);
	case DW_OP_plus_uconst:
		return push(machine, top + operation->number);
	case DW_OP_deref:
		return push_memory(machine, top, sizeof(top));
	case DW_OP_deref_size:
		return push_memory(machine, top, operation->number);
	default:
		return pop(machine, &below) && run_binary(machine, operation->atom, below, top);
	}
}

static bool run(struct machine *machine, const Dwarf_Op *operation)
{
	uint64_t top;

	switch (operation->atom) {
	case DW_OP_lit0 ... DW_OP_lit31:
		return push(machine, operation->atom - DW_OP_lit0);
	case DW_OP_const1u ... DW_OP_consts:
		return push(machine, operation->number);
	case DW_OP_breg0 ... DW_OP_breg31:
		return push_register(machine, operation->atom - DW_OP_breg0, operation->number);
	case DW_OP_bregx:
		return push_register(machine, operation->number, operation->number2);
	case DW_OP_call_frame_cfa:
		return push(machine, machine->cursor->frame);
	case DW_OP_nop:
		return true;
	default:
		return pop(machine, &top) && run_on_top(machine, operation, top);
	}
}

bool cursor_evaluate(struct cursor *cursor, const Dwarf_Op *operations, size_t count,
		     uint64_t *result)
{
	struct machine machine = { .cursor = cursor };

	for (size_t i = 0; i < count; i++) {
		if (!run(&machine, &operations[i]))
			return false;
	}
	return pop(&machine, result);
}
