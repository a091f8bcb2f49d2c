/* Loops whose counts are known. They are in assembly, so that no compiler can change the answer. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* A round is this many instructions. All but two form a chain, at a cycle each at best. */
#define CHAIN_INSTRUCTIONS 8
#define CHAIN_CYCLES 6

void loop_chain(uint64_t rounds);

/* A round has one branch on a random bit, which any predictor gets wrong half the time. */
void loop_coin(uint64_t rounds);

/* Steps are four lines apart, so that a prefetcher that fetches neighbours fetches none of them. */
#define MAZE_STEPS ((size_t)1 << 16)
#define MAZE_STEP_BYTES 256
#define MAZE_BYTES (MAZE_STEPS * MAZE_STEP_BYTES)
#define MAZE_STREAM_PASSES 4

/* Pointers that lead through memory in random order. A zeroed one may be freed. */
struct maze {
	char *bytes;
};

void maze_build(struct maze *maze);
void maze_free(struct maze *maze);

/* Takes its steps out of every cache, however large they are. */
void maze_evict(const struct maze *maze);

/* Visits each step once. Returns how many steps led back to the start. */
size_t maze_chase(const struct maze *maze);

/* Reads every line from DRAM, MAZE_STREAM_PASSES times over. */
void maze_stream(const struct maze *maze);
