/* Sleeping until the target ends, the user interrupts, or a time comes. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/array.h"
#include "base/error.h"

enum watch_event {
	WATCH_TIME,
	WATCH_EXIT,
	WATCH_SIGNAL,
};

struct watch {
	int signal_fd;
	ARRAY(int) process_fds; /* of those not yet seen to end, and of the last to */
	sigset_t original_mask; /* for a launched program */
	bool from_keyboard;	/* the last signal was Ctrl-C, which a launched program also got */
	pid_t keyboard_pid;	/* who passes Ctrl-C on from another machine, or 0 */
};

/* Takes over the signals that end a run. Call before starting threads. Close it even on error. */
int watch_open(struct watch *watch, struct error *err);

/* With several, WATCH_EXIT comes once all have ended. */
int watch_process(struct watch *watch, pid_t pid, struct error *err);

enum watch_event watch_until(struct watch *watch, uint64_t deadline_ns);
void watch_close(struct watch *watch);
