/*
 * For a sleeping thread the kernel shows only the stack pointer and the program counter. Most
 * frames need no more. One that is based on the frame pointer does, unless a function further in
 * happened to save it. Finding the frame's return address gives the frame, and there are two ways:
 *
 * - If the function's prologue fixes its frame's size, the return address can be in one place only.
 *   It is accepted if a call instruction precedes the code that it points to.
 * - Otherwise the stack is searched. Stacks are littered with old return addresses, so the only one
 *   accepted is that of a direct call to this very function.
 */
#include "symbols/recover.h"

#include <sys/param.h>

#include "symbols/memory.h"
#include "symbols/shared.h"

#define WORD_BYTES 8
#define MAX_CANDIDATES 64 /* each costs a system call */

struct call {
	bool found;
	uint64_t target; /* 0 if it is indirect */
};

#if defined(__x86_64__)

#define MAX_FUNCTION_BYTES (1 << 16)
#define MAX_PROLOGUE_BYTES 96

/* Whether this is "ff /2" with an operand that makes it exactly this long. */
static bool is_indirect_call(const uint8_t *code, size_t length)
{
	unsigned mode = code[1] >> 6;
	unsigned base = code[1] & 7;
	bool indexed = mode != 3 && base == 4;

	if (code[0] != 0xff || (code[1] >> 3 & 7) != 2 || (indexed && length < 3))
		return false;
	if (indexed)
		base = code[2] & 7;
	size_t displacement = mode == 1 ? 1 : mode == 2 || (mode == 0 && base == 5) ? 4 : 0;
	return length == 2 + indexed + displacement;
}

static struct call decode_call(const uint8_t *end, uint64_t return_address)
{
	int32_t distance;

	memcpy(&distance, end - sizeof(distance), sizeof(distance));
	if (end[-5] == 0xe8)
		return (struct call){ true, return_address + distance };
	for (size_t length = 2; length < WORD_BYTES; length++) {
		if (is_indirect_call(end - length, length))
			return (struct call){ .found = true };
	}
	return (struct call){ 0 };
}

/* "sub %reg,%rsp", "mov %reg,%rsp" from other than %rbp, or "and $n,%rsp". */
static bool moves_stack_freely(const uint8_t *code)
{
	bool from_register = (code[0] & 0xfb) == 0x48 && (code[2] & 0xc7) == 0xc4;

	return (from_register && code[1] == 0x29) ||
	       (from_register && code[1] == 0x89 && memcmp(code, "\x48\x89\xec", 3) != 0) ||
	       (code[0] == 0x48 && (code[1] & 0xfd) == 0x81 && code[2] == 0xe4);
}

/* The n of "sub $n,%rsp", which compilers write as an addition when it is 128. Otherwise 0. */
static uint32_t reserved_by(const uint8_t *code)
{
	uint32_t bytes = 0;

	if (memcmp(code, "\x48\x83\xec", 3) == 0 || memcmp(code, "\x48\x83\xc4\x80", 4) == 0)
		bytes = code[3];
	else if (memcmp(code, "\x48\x81\xec", 3) == 0)
		memcpy(&bytes, code + 3, sizeof(bytes));
	return bytes;
}

/* Gives the least room that locals take. Returns whether they always take just that much. */
static bool measure_locals(pid_t pid, struct bound function, uint64_t *bytes)
{
	uint8_t code[MAX_FUNCTION_BYTES + WORD_BYTES] = { 0 };
	size_t size = function.end - function.start;

	*bytes = 0;
	if (size > MAX_FUNCTION_BYTES || !memory_read(pid, function.start, code, size))
		return false;
	for (size_t at = 0; at < MIN(size, MAX_PROLOGUE_BYTES) && !*bytes; at++)
		*bytes = reserved_by(code + at);
	for (size_t at = 0; at < size; at++) {
		if (moves_stack_freely(code + at))
			return false;
	}
	return true;
}

#else

static struct call decode_call(const uint8_t *end, uint64_t return_address)
{
	uint32_t instruction;

	memcpy(&instruction, end - sizeof(instruction), sizeof(instruction));
	if (instruction >> 26 != 0x25) /* bl */
		return (struct call){ 0 };
	return (struct call){ true, return_address - 4 + ((int32_t)(instruction << 6) >> 4) };
}

/* Here GCC bases a frame on the frame pointer only when its size varies. */
static bool measure_locals(pid_t pid __attribute__((unused)),
			   struct bound function __attribute__((unused)), uint64_t *bytes)
{
	*bytes = 0;
	return false;
}

#endif

static bool is_code(struct space *space, uint64_t word)
{
	return space_has_code(space, return_address_bits(word) - 1);
}

static struct call call_before(struct space *space, uint64_t word)
{
	uint64_t address = return_address_bits(word);
	uint8_t code[WORD_BYTES];

	if (!is_code(space, word) ||
	    !memory_read(space->pid, address - sizeof(code), code, sizeof(code)))
		return (struct call){ 0 };
	return decode_call(code + sizeof(code), address);
}

static bool find_function(struct space *space, uint64_t address, struct bound *function)
{
	const struct range *range = ranges_at(&space->code, address);
	struct module *module = space_module(space, range);

	if (!module)
		return false;
	*function = module_function(module, address - range->origin);
	function->start += range->origin;
	function->end += range->origin;
	return true;
}

static uint64_t saved_register_bytes(const struct rule *rule)
{
	int64_t lowest = 0;

	for (unsigned number = 0; number < REGISTER_COUNT; number++) {
		const struct place *place = rule_saved(rule, number);

		if (place)
			lowest = MIN(lowest, place->offset);
	}
	return -lowest;
}

/* Moves *slot up to the return address of a direct call to the function. */
static bool search_stack(struct space *space, struct cursor *cursor, uint64_t function,
			 uint64_t *slot)
{
	int candidates = 0;

	for (uint64_t word; cursor_read(cursor, *slot, WORD_BYTES, &word); *slot += WORD_BYTES) {
		if (!is_code(space, word))
			continue;
		if (call_before(space, word).target == function)
			return true;
		if (++candidates == MAX_CANDIDATES)
			break;
	}
	return false;
}

bool recover_frame_base(struct space *space, struct cursor *cursor, const struct rule *rule,
			uint64_t address)
{
	const struct place *return_place = rule_saved(rule, REGISTER_PC);
	struct bound function;
	uint64_t local_bytes;
	uint64_t word;

	if (!return_place || !find_function(space, address, &function))
		return false;

	bool is_fixed = measure_locals(space->pid, function, &local_bytes);
	uint64_t slot = cursor->registers.values[REGISTER_SP] + local_bytes +
			saved_register_bytes(rule) + return_place->offset;
	bool as_predicted = is_fixed && cursor_read(cursor, slot, WORD_BYTES, &word) &&
			    call_before(space, word).found;
	if (!as_predicted && !search_stack(space, cursor, function.start, &slot))
		return false;
	registers_set(&cursor->registers, rule->frame.base,
		      slot - return_place->offset - rule->frame.offset);
	return true;
}

bool recover_is_leaf(struct space *space, struct cursor *cursor, uint64_t address)
{
	struct bound function;
	uint64_t word;

#if defined(__x86_64__)
	if (!cursor_read(cursor, cursor->registers.values[REGISTER_SP], WORD_BYTES, &word))
		return false;
#else
	word = cursor->registers.values[REGISTER_LR];
#endif
	return find_function(space, address, &function) &&
	       call_before(space, word).target == function.start;
}
