/* As much of one x86-64 instruction as patching needs to know. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define JUMP_BYTES 5 /* with a 32-bit distance, and a call too */

enum flow {
	FLOW_ON,
	FLOW_CALL,
	FLOW_BRANCH, /* a conditional jump */
	FLOW_JUMP,
	FLOW_END, /* a return or a trap */
};

enum stack_base {
	BASE_OTHER,
	BASE_RSP,
	BASE_RBP,
};

struct instruction {
	uint64_t address;
	const uint8_t *bytes;
	uint8_t length;
	enum flow flow;
	uint64_t target; /* of a direct call or jump, or else 0 */

	/* The operand in memory, if it has one. */
	uint64_t reference;  /* the address that it names, relative to rip or outright */
	uint8_t relative_at; /* where its distance from rip is encoded, or 0 */
	enum stack_base base;
	int32_t displacement;
	uint16_t accessed_bytes; /* 0 if it only takes the address */
	bool is_indexed;

	uint8_t modrm_at;
	bool is_padding;
	bool is_landing; /* endbr64 */
	bool is_syscall;
	bool is_atomic;
	bool is_immovable; /* such as loop, which has no long form */
	bool is_pop;
	bool mentions_frame; /* rsp or rbp */
	bool changes_rsp;
	bool loads_rsp;	 /* from anything but itself or rbp */
	bool copies_rsp; /* into another register */
	bool sets_eax;	 /* to the immediate */
	uint32_t immediate;
};

bool instruction_decode(struct instruction *out, const uint8_t *bytes, size_t size,
			uint64_t address);

static inline uint64_t instruction_end(const struct instruction *instruction)
{
	return instruction->address + instruction->length;
}

static inline bool instruction_falls_through(const struct instruction *instruction)
{
	return instruction->flow != FLOW_JUMP && instruction->flow != FLOW_END;
}
