/*
 * From one thread's probe hits to calls on a board. An end belongs to the start that had the same
 * stack pointer, which holds through recursion, longjmp, exceptions and coroutines alike.
 */
#pragma once

#include "base/array.h"
#include "probe/calls/board.h"

#define PAIRING_MAX_OPEN 1024

/* The kernel arms no more return probes than this in one thread. */
#define RETURN_PROBE_DEPTH 64

enum hit_kind {
	HIT_ENTRY,
	HIT_RETURNING, /* a return instruction, which other functions may reach too */
	HIT_RETURNED,  /* the kernel's return probe */
};

struct hit {
	enum hit_kind kind;
	unsigned function;
	uint64_t time_ns;
	uint64_t stack;		 /* the stack pointer as it was on entry */
	uint64_t return_address; /* 0 if it is not known here */
	uint32_t cpu;
	bool has_arguments;
	uint64_t arguments[CALL_ARGUMENTS];
};

struct open_call {
	struct hit entry;
	struct call_timing timing;
};

struct pairing {
	struct call_board *board; /* its ticks are nanoseconds */
	uint32_t tid;
	bool was_too_deep; /* so some calls went uncounted */

	ARRAY(struct open_call) open; /* private; the oldest first */
	uint64_t forgotten_ns;	      /* private: the last hit before a loss */
	uint64_t latest_ns;	      /* private */
};

void pairing_take(struct pairing *pairing, const struct hit *hit);

/* Hits were lost here, so no call and no gap may span this point. */
void pairing_forget(struct pairing *pairing);

void pairing_free(struct pairing *pairing);

/* An empty board of our own, whose pages cost nothing until they are touched. */
struct call_board *pairing_new_board(void);
void pairing_free_board(struct call_board *board);
