/* Instructions of this machine's own kind, as text. The build chooses the library behind it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define INSTRUCTION_MAX_BYTES 15

struct disassembly {
	size_t size;
	uint64_t target; /* of a direct call or jump, or 0 */
	char text[128];
};

/*
 * Decodes the instruction that starts the bytes, of which there is at least one. What is none comes
 * back as "(bad)". Returns false if whystall was built without a disassembler.
 */
bool disassemble(struct disassembly *out, const uint8_t *bytes, size_t size, uint64_t address);
