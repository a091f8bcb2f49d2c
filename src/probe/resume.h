/* How a thread that we stopped is to go on, so that it does not notice. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>
#include <sys/user.h>

#include "probe/memory.h"

/*
 * Some calls, such as epoll_wait, fail with EINTR after any stop. This has the kernel restart them
 * instead, unless a signal handler runs. Their timeout starts again.
 */
void resume_hide_interruption(struct user_regs_struct *regs);

/* For a thread that may not call restart_syscall: a timed sleep starts again instead. */
void resume_avoid_restart_syscall(struct user_regs_struct *regs);

/*
 * If the thread is inside a restartable sequence, sends it to the abort handler. The kernel would
 * do so, but not once the thread has run elsewhere. It must be our tracee, and stopped.
 */
void resume_abort_rseq(struct user_regs_struct *regs, pid_t tid, const struct memory *memory);

/* Does to the registers what the kernel would on the way back to user space. */
void resume_restart_call(struct user_regs_struct *regs);
