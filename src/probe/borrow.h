/*
 * Has one of the target's threads make system calls for us. Wherever we are killed, the thread
 * finds its own way back and closes what it opened.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/error.h"
#include "probe/call.h"
#include "probe/memory.h"

struct borrowed;

struct errand {
	const struct memory *memory;

	/* Every call that run() may make. Nothing is written unless seccomp allows them all. */
	const struct call *plan;
	size_t plan_count;
	const char *text; /* at most 31 characters, to be found at borrowed_text() */

	/* Called on another thread of ours, which has only memory->fd. The caller waits. */
	int (*run)(struct borrowed *thread, void *context, struct error *err);
	void *context;

	/* Set by borrow_run(), even if it fails; 0 if no thread was stopped. */
	pid_t stopped_tid;
	uint64_t stopped_ns;
};

int borrow_run(struct errand *errand, struct error *err);

/* An errand of one call, whose result does not matter. */
int borrow_for_call(const struct memory *memory, struct call *call, struct error *err);

/* Each returns the call's result or a negative errno. */
int64_t borrowed_call(struct borrowed *thread, const struct call *call, struct error *err);

/* For the one call of an errand that returns a descriptor. It is closed when the errand ends. */
int64_t borrowed_open(struct borrowed *thread, const struct call *call, struct error *err);

/* Has the waiting caller do this with the errand's context, so that what it opens stays open. */
typedef int errand_chore(void *context, struct error *err);
int borrowed_delegate(struct borrowed *thread, errand_chore *chore);

uint64_t borrowed_text(const struct borrowed *thread);
