/*
 * Turns one process's board (probe/calls/board.h) into records, wherever the board lies and
 * whoever writes to it. Nothing on the board is trusted.
 */
#pragma once

#include "collect/source.h"
#include "probe/calls/board.h"

struct ledger;

struct ledger_spec {
	pid_t pid;
	struct call_board *board;     /* empty; it must outlast the ledger */
	uint64_t (*read_ticks)(void); /* the board's clock, as timebase_init() takes it */
	bool tids_are_ours;	      /* the board's tids are not of the target's PID namespace */
	uint64_t noise_ns;	      /* how much the method itself may add to a call's time */
	size_t counter_count;
};

/* Open it before the first call is timed, and while the process lives. */
struct ledger *ledger_open(struct collection *collection, const struct ledger_spec *spec);

/*
 * Records the function, filling in id, pid and ticks_per_s, and sets its rule on the board.
 * Returns its number for call_key(), counting from 1, or 0 if there is no room for more.
 */
unsigned ledger_add_function(struct ledger *ledger, const struct timed_function_record *function);

/* Returns the number for call_entry.callee, counting from 1. */
unsigned ledger_add_callee(struct ledger *ledger, const char *name, bool is_syscall);

/* It has turned out to run on most calls, so it explains none. */
void ledger_dismiss_callee(struct ledger *ledger, unsigned callee);

uint64_t ledger_span_ns(const struct ledger *ledger, uint64_t ticks);

/* Our id for a thread that the board knows, or 0 if it has ended. */
pid_t ledger_living_thread(struct ledger *ledger, uint32_t board_tid);

/*
 * Puts the records of what was posted since the last tick, adds to collection->timed, and frees the
 * tallies of threads that have ended. The last tick holds nothing back.
 */
void ledger_tick(struct ledger *ledger, uint64_t now_ns, bool is_last);

/* Accepts NULL. */
void ledger_close(struct ledger *ledger);
