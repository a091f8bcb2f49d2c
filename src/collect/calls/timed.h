/*
 * What the sources that time calls or polls tell the sources after them in the table, at each tick.
 * It is emptied before the next. A thread is listed from the tick after its first call until the
 * tick after its end, so whoever must not miss a first call has to watch every thread beforehand.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/array.h"
#include "base/table.h"

/* A call that was slow. Each is listed once, and a few may later prove not worth a record. */
struct slow_span {
	pid_t tid;
	uint64_t start_ns;
	uint64_t end_ns;
	uint64_t gap_ns;    /* as in its record */
	bool between_polls; /* it is no call, but a long gap between a thread's polls */
};

struct timed_thread {
	pid_t pid;
	pid_t tid;
};

struct timed_calls {
	ARRAY(struct slow_span) slow; /* found at this tick, in no order; they may nest */
	struct table threads;	      /* struct timed_thread, by tid */
};

void timed_calls_add_thread(struct timed_calls *timed, pid_t pid, pid_t tid);
void timed_calls_free(struct timed_calls *timed);
