/*
 * One thread under ptrace. All calls on it must come from one thread of ours, whose exit lets it
 * go. Each returns 0 or a negative errno: -ESRCH if the thread has ended, and -ETIMEDOUT if it did
 * not get to its next stop, in which case nothing but that exit can let it go.
 */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/error.h"

#define TRACEE_SYSCALL_STOP (SIGTRAP | 0x80)

/*
 * Call this first, on that thread. It leaves it one descriptor and standard error, in a table of
 * its own. A killed thread lets go only once it has closed what it was the last to hold, and
 * tracepoints take a second to close.
 */
void tracer_prepare(int kept_fd);

/*
 * Attaches, and stops the thread in the kernel's signal handling: an interrupted system call has
 * returned its request to be restarted, and the kernel has yet to act on that.
 */
int tracee_seize(pid_t tid);

/* The same in two steps, to stop many threads at once. The second is -EAGAIN until then. */
int tracee_request_stop(pid_t tid);
int tracee_poll_stop(pid_t tid);

/* Sleeps between two polls. Returns false once it is time to give up. */
bool tracee_linger(uint64_t start_ns);

/* From any other stop, goes on to that place. The thread runs none of its own code on the way. */
int tracee_settle(pid_t tid);

/* Runs the thread until it has made one system call. -EFAULT if it faults instead. */
int tracee_run_call(pid_t tid);

void tracee_release(pid_t tid);

/* Puts one of those failures into words, and returns it. */
int tracee_explain(pid_t pid, pid_t tid, int result, struct error *err);
