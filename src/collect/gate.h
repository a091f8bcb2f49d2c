/*
 * Catches a launched program between its loading and its first instruction, so that a source can
 * work on code that is all there and has not run. Commands that only start another, such as taskset
 * or a shell script, are followed to the programs that they start.
 */
#pragma once

#include <stdbool.h>

#include "collect/launch.h"

enum gate_role {
	GATE_PROGRAM,  /* what the command line was meant to run; no other will come */
	GATE_WRAPPER,  /* known for starting other programs */
	GATE_SCRIPTED, /* started by a shell, so it may be a mere helper */
};

struct gate_visitor {
	/*
	 * Asked of each program in turn, from another thread while the caller waits. The process
	 * may be read but not traced. Returns 1 to have it, 0 to pass, or an error.
	 */
	int (*wants)(void *context, pid_t pid, enum gate_role role, struct error *err);

	/* The process is stopped, and runs when this returns. */
	int (*take)(void *context, pid_t pid, struct error *err);

	void *context;
};

/*
 * Releases the held command, and returns once a program has been taken, the command has ended, or a
 * script has run for some seconds. After an error the command is killed.
 */
int gate_pass(struct launch *launch, const struct gate_visitor *visitor, struct error *err);

bool gate_is_wrapper(pid_t pid);
