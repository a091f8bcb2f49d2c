/*
 * On x86-64 a function built with frame pointers can be unwound only through rbp. That points into
 * the function's frame, just below its return address, so every aligned slot is a candidate.
 *
 * Stacks are littered with stale return addresses, and a wrong caller is worse than none. So a
 * candidate counts only if the instruction before its return address calls the very function at
 * which unwinding stopped. A function that was called through a register stays without a caller.
 *
 * On arm64 frames are described from the stack pointer, or their callees have saved x29.
 */
#include "collect/sampler/frame_pointer.h"

#include <string.h>

#include "collect/sampler/sleeper.h"

#ifdef __x86_64__
#define NEEDS_SEARCH true
#else
#define NEEDS_SEARCH false
#endif

#define FRAME_ALIGNMENT 16
#define LARGEST_FRAME_BYTES ((size_t)72 * 1024)
#define LOWEST_CODE_ADDRESS 0x10000

/* Each is followed by a 32-bit distance from the instruction's end. */
#define CALL "\xe8"
#define CALL_THROUGH_SLOT "\xff\x15"
#define JUMP_THROUGH_SLOT "\xff\x25"
#define LONGEST_BRANCH_BYTES 6
#define LONGEST_STUB_BYTES 11 /* endbr64, a bnd prefix and the jump */

static uint64_t add_distance(uint64_t end_address, const char *distance)
{
	int32_t value;

	memcpy(&value, distance, sizeof(value));
	return end_address + value;
}

static uint64_t read_slot(pid_t tid, uint64_t address)
{
	uint64_t value = 0;

	sleeper_read(tid, address, &value, sizeof(value));
	return value;
}

/* Where a PLT stub leads, or 0 if this is none. */
static uint64_t follow_stub(pid_t tid, uint64_t address)
{
	char code[LONGEST_STUB_BYTES] = { 0 };

	sleeper_read(tid, address, code, sizeof(code));

	const char *jump = memmem(code, sizeof(code) - sizeof(int32_t), JUMP_THROUGH_SLOT, 2);
	if (!jump)
		return 0;
	return read_slot(tid,
			 add_distance(address + (jump - code) + LONGEST_BRANCH_BYTES, jump + 2));
}

static bool lies_in(struct stacks *stacks, struct space *space, uint64_t address,
		    const struct frame *function)
{
	const struct frame *found = address ? stacks_function_at(stacks, space, address) : NULL;

	return found && strcmp(found->function, function->function) == 0 &&
	       strcmp(found->module, function->module) == 0;
}

static bool returns_from(struct stacks *stacks, struct space *space, pid_t tid,
			 uint64_t return_address, const struct frame *function)
{
	char code[LONGEST_BRANCH_BYTES] = { 0 };

	sleeper_read(tid, return_address - sizeof(code), code, sizeof(code));

	uint64_t operand = add_distance(return_address, code + 2);

	if (memcmp(code, CALL_THROUGH_SLOT, 2) == 0)
		return lies_in(stacks, space, read_slot(tid, operand), function);
	if (memcmp(code + 1, CALL, 1) != 0)
		return false;
	return lies_in(stacks, space, operand, function) ||
	       lies_in(stacks, space, follow_stub(tid, operand), function);
}

static bool could_be_code(const struct stack_copy *stack, uint64_t value)
{
	return value >= LOWEST_CODE_ADDRESS && value - stack->address >= stack->size;
}

void frame_pointer_recover(struct stacks *stacks, pid_t tid, const struct registers *registers,
			   const struct stack_copy *stack, struct user_calls *calls)
{
	if (!NEEDS_SEARCH)
		return;

	const struct unwind_result stuck = calls->unwound;
	const struct frame *function =
		stacks_function_at(stacks, calls->space, calls->addresses[stuck.count - 1]);
	struct registers guess = *registers;

	for (size_t offset = -stack->address % FRAME_ALIGNMENT;
	     offset + FRAME_ALIGNMENT <= stack->size && offset < LARGEST_FRAME_BYTES;
	     offset += FRAME_ALIGNMENT) {
		uint64_t return_address;

		memcpy(&return_address, (const char *)stack->bytes + offset + sizeof(uint64_t),
		       sizeof(return_address));
		if (!could_be_code(stack, return_address))
			continue;

		/* The frames up to the stuck one come out the same every time. */
		registers_set(&guess, REGISTER_FP, stack->address + offset);
		struct unwind_result tried = unwind(calls->space, &guess, stack, calls->addresses,
						    LENGTH(calls->addresses));

		if (tried.end != UNWIND_FAILED && tried.count > stuck.count &&
		    returns_from(stacks, calls->space, tid, calls->addresses[stuck.count] + 1,
				 function)) {
			calls->unwound = tried;
			return;
		}
	}
}
