#include "probe/patch/relocate.h"

#include <string.h>

#define CONDITION 0x0f
#define NEAR_BRANCH 0x80
#define MODRM_OPERATION 0x38
#define MODRM_JUMP 0x20

void emit_bytes(struct emitter *out, const void *bytes, size_t count)
{
	if (count > sizeof(out->bytes) - out->length) {
		out->has_failed = true;
		return;
	}
	memcpy(out->bytes + out->length, bytes, count);
	out->length += count;
}

static int32_t distance(struct emitter *out, uint64_t from, uint64_t to)
{
	int64_t whole = (int64_t)(to - from);

	out->has_failed |= whole != (int32_t)whole;
	return (int32_t)whole;
}

void emit_distance(struct emitter *out, uint64_t target)
{
	int32_t bytes = distance(out, emitter_here(out) + sizeof(bytes), target);

	emit_bytes(out, &bytes, sizeof(bytes));
}

void emit_jump(struct emitter *out, uint64_t target)
{
	emit(out, "\xe9");
	emit_distance(out, target);
}

bool can_move(const struct instruction *instruction)
{
	/* Pushing the return address first would shift such an operand. */
	return !instruction->is_immovable &&
	       !(instruction->flow == FLOW_CALL && instruction->base == BASE_RSP);
}

static void emit_copy(struct emitter *out, const struct instruction *instruction, bool as_jump)
{
	uint8_t copy[EMITTED_MAX_BYTES];

	memcpy(copy, instruction->bytes, instruction->length);
	if (instruction->relative_at) {
		int32_t bytes = distance(out, emitter_here(out) + instruction->length,
					 instruction->reference);

		memcpy(copy + instruction->relative_at, &bytes, sizeof(bytes));
	}
	if (as_jump)
		copy[instruction->modrm_at] =
			(copy[instruction->modrm_at] & ~MODRM_OPERATION) | MODRM_JUMP;
	emit_bytes(out, copy, instruction->length);
}

void emit_as_jump(struct emitter *out, const struct instruction *instruction)
{
	if (instruction->target)
		emit_jump(out, instruction->target);
	else
		emit_copy(out, instruction, true);
}

/* Both forms have the condition in the last byte before the distance. */
static void emit_branch(struct emitter *out, const struct instruction *branch)
{
	size_t distance_bytes = branch->length > JUMP_BYTES ? sizeof(int32_t) : 1;
	uint8_t condition = branch->bytes[branch->length - distance_bytes - 1] & CONDITION;

	emit_bytes(out, (uint8_t[]){ 0x0f, NEAR_BRANCH | condition }, 2);
	emit_distance(out, branch->target);
}

/* The callee must return into the function, where the unwinder knows its way. */
static void emit_call(struct emitter *out, const struct instruction *call)
{
	uint64_t return_address = instruction_end(call);
	uint32_t jump_bytes = call->target ? JUMP_BYTES : call->length;

	emit(out, "\xff\x35"); /* push what follows the jump */
	emit_bytes(out, &jump_bytes, sizeof(jump_bytes));
	emit_as_jump(out, call);
	emit_bytes(out, &return_address, sizeof(return_address));
}

void emit_moved(struct emitter *out, const struct instruction *instruction)
{
	if (instruction->flow == FLOW_CALL)
		emit_call(out, instruction);
	else if (instruction->flow == FLOW_JUMP)
		emit_as_jump(out, instruction);
	else if (instruction->flow == FLOW_BRANCH)
		emit_branch(out, instruction);
	else
		emit_copy(out, instruction, false);
}
