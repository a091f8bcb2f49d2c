/* Writing machine code for a given address, and moving instructions there. */
#pragma once

#include "probe/patch/instruction.h"

#define EMITTED_MAX_BYTES 64

struct emitter {
	uint64_t address; /* of the first byte */
	size_t length;
	bool has_failed; /* something did not fit, or was out of reach */
	uint8_t bytes[EMITTED_MAX_BYTES];
};

static inline uint64_t emitter_here(const struct emitter *out)
{
	return out->address + out->length;
}

void emit_bytes(struct emitter *out, const void *bytes, size_t count);

#define emit(out, literal) emit_bytes(out, literal, sizeof(literal) - 1)

/* The 32-bit distance with which an instruction ends. */
void emit_distance(struct emitter *out, uint64_t target);

void emit_jump(struct emitter *out, uint64_t target);

/* Whether emit_moved() can. A call can only be the last that is moved. */
bool can_move(const struct instruction *instruction);

/* An instruction that does here what this one does in its place. A call returns to that place. */
void emit_moved(struct emitter *out, const struct instruction *instruction);

/* A jump to wherever this call or jump leads. */
void emit_as_jump(struct emitter *out, const struct instruction *instruction);
