#include "collect/abilities/loops.h"

#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"

#define LINE_BYTES 64
#define SEED 0x9e3779b97f4a7c15

#if defined(__x86_64__)

void loop_chain(uint64_t rounds)
{
	uint64_t value = SEED;

	__asm__ volatile("1: .rept 6; rol $3, %1; .endr; dec %0; jnz 1b"
			 : "+r"(rounds), "+r"(value)::"cc");
}

/* The sign of a linear congruential generator is as good as a coin. */
void loop_coin(uint64_t rounds)
{
	uint64_t state = SEED;

	__asm__ volatile("1: imul %2, %1; inc %1; js 2f; nop; 2: dec %0; jnz 1b"
			 : "+&r"(rounds), "+&r"(state)
			 : "r"(UINT64_C(6364136223846793005))
			 : "cc");
}

static void evict_line(const char *line)
{
	__builtin_ia32_clflush(line);
}

static void finish_evicting(void)
{
	__builtin_ia32_mfence();
}

#else

void loop_chain(uint64_t rounds)
{
	uint64_t value = SEED;

	__asm__ volatile("1: .rept 6; ror %1, %1, #3; .endr; subs %0, %0, #1; b.ne 1b"
			 : "+r"(rounds), "+r"(value)::"cc");
}

void loop_coin(uint64_t rounds)
{
	uint64_t state = SEED;

	__asm__ volatile("1: mul %1, %1, %2; adds %1, %1, #1; b.mi 2f; nop;"
			 "2: subs %0, %0, #1; b.ne 1b"
			 : "+&r"(rounds), "+&r"(state)
			 : "r"(UINT64_C(6364136223846793005))
			 : "cc");
}

static void evict_line(const char *line)
{
	__asm__ volatile("dc civac, %0" ::"r"(line) : "memory");
}

static void finish_evicting(void)
{
	__asm__ volatile("dsb sy" ::: "memory");
}

#endif

static void **step_at(const struct maze *maze, size_t step)
{
	return (void **)(maze->bytes + step * MAZE_STEP_BYTES);
}

/* Sattolo's shuffle, which leaves one cycle through all the steps. */
void maze_build(struct maze *maze)
{
	unsigned short state[3] = { 1, 2, 3 };

	maze->bytes = alloc_check(aligned_alloc(MAZE_STEP_BYTES, MAZE_BYTES));
	memset(maze->bytes, 0, MAZE_BYTES);
	for (size_t step = 0; step < MAZE_STEPS; step++)
		*step_at(maze, step) = step_at(maze, step);
	for (size_t step = MAZE_STEPS - 1; step > 0; step--) {
		void **other = step_at(maze, nrand48(state) % step);
		void *next = *other;

		*other = *step_at(maze, step);
		*step_at(maze, step) = next;
	}
}

void maze_free(struct maze *maze)
{
	free(maze->bytes);
}

static void evict(const struct maze *maze, size_t stride_bytes)
{
	for (size_t at = 0; at < MAZE_BYTES; at += stride_bytes)
		evict_line(maze->bytes + at);
	finish_evicting();
}

void maze_evict(const struct maze *maze)
{
	evict(maze, MAZE_STEP_BYTES);
}

/* A sanitizer's checks would be loads of their own. */
__attribute__((no_sanitize("address"))) size_t maze_chase(const struct maze *maze)
{
	void *const volatile *start = step_at(maze, 0);
	size_t steps = 1;

	for (void *const volatile *at = *start; at != start; at = *at)
		steps++;
	return steps;
}

void maze_stream(const struct maze *maze)
{
	const volatile char *bytes = maze->bytes;

	for (int pass = 0; pass < MAZE_STREAM_PASSES; pass++) {
		evict(maze, LINE_BYTES);
		for (size_t at = 0; at < MAZE_BYTES; at += LINE_BYTES)
			(void)bytes[at];
	}
}
