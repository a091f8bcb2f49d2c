/* One thing that the kernel reported about a thread, whichever event it came from. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "recording/kernel_records.h"

enum mark_type {
	MARK_NONE,
	MARK_BEGIN, /* the thread is watched from here on */
	MARK_END,
	MARK_ENTER,
	MARK_LEAVE,
	MARK_WHOLE,	/* an event that has no pair: number is how long it took */
	MARK_SUCCESSOR, /* the thread is about to give way to this task; number is 0 for none */
	MARK_SWITCH_OUT,
	MARK_SWITCH_IN,
	MARK_WAKE, /* number is the waker, or WOKEN_BY_INTERRUPT */
};

#define WOKEN_BY_INTERRUPT (-1)

struct mark {
	enum mark_type type;
	enum kernel_event_kind kind;
	pid_t pid;
	pid_t tid;
	uint64_t time_ns;
	int64_t number;	  /* of the IRQ, softirq, system call or signal */
	const char *name; /* may be NULL; lasts until the next mark */
	uint64_t address; /* of a fault */
	uint64_t instruction;
};
