/* A thread's general registers, by their DWARF numbers. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* REGISTERS_PERF_MASK is for perf_event_attr.sample_regs_user. */
#if defined(__x86_64__)
enum {
	REGISTER_FIRST_ARGUMENT = 5,
	REGISTER_FP = 6,
	REGISTER_SP = 7,
	REGISTER_PC = 16,
	REGISTER_COUNT
};
#define REGISTERS_PERF_MASK UINT64_C(0xff01ff)
#elif defined(__aarch64__)
enum {
	REGISTER_FIRST_ARGUMENT = 0,
	REGISTER_FP = 29,
	REGISTER_LR = 30,
	REGISTER_SP = 31,
	REGISTER_PC = 32,
	REGISTER_COUNT
};
#define REGISTERS_PERF_MASK UINT64_C(0x1ffffffff)
#else
#error "whystall runs on x86-64 and arm64"
#endif

/* In a zeroed set none is known. */
struct registers {
	uint64_t values[REGISTER_COUNT];
	uint64_t known; /* a bit for each */
};

static inline void registers_set(struct registers *registers, unsigned number, uint64_t value)
{
	registers->values[number] = value;
	registers->known |= UINT64_C(1) << number;
}

static inline bool registers_know(const struct registers *registers, uint64_t number)
{
	return number < REGISTER_COUNT && (registers->known >> number & 1);
}

/* Takes the REGISTER_COUNT values that follow the ABI word in a sample. */
static inline void registers_from_perf(struct registers *registers, const uint64_t *values)
{
	for (unsigned i = 0; i < REGISTER_COUNT; i++) {
#if defined(__x86_64__)
		static const uint8_t numbers[REGISTER_COUNT] = { 0, 3, 2,  1,  4,  5,  6,  7, 16,
								 8, 9, 10, 11, 12, 13, 14, 15 };
		registers_set(registers, numbers[i], values[i]);
#else
		registers_set(registers, i, values[i]);
#endif
	}
}
