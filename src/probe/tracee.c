/*
 * No stop is ever collected, only looked at (WNOWAIT). Collecting a signal's stop clears the
 * signal, which would be lost if we died before passing it on, and collecting an exit would take
 * the status from the real parent. Nor do we use breakpoints or single steps: if we died at the
 * wrong moment their SIGTRAP would kill the target, whereas these stops leave nothing behind.
 */
#include "probe/tracee.h"

#include <errno.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "base/clock.h"

#define STOP_TIMEOUT_NS (2 * NS_PER_S)
#define SHORTEST_PAUSE_NS (5 * NS_PER_US)
#define SYSCALL_STOP (SIGTRAP | 0x80)

/* Returns what the stop reports. Polls, because waitid() has no timeout. */
static int wait_for_stop(pid_t tid)
{
	uint64_t start_ns = clock_now_ns();

	for (;;) {
		siginfo_t info = { 0 };
		if (waitid(P_PID, tid, &info, WSTOPPED | WEXITED | WNOWAIT | WNOHANG | __WALL) < 0)
			return -ESRCH;
		if (info.si_pid)
			return info.si_code == CLD_TRAPPED ? info.si_status : -ESRCH;
		uint64_t waited_ns = clock_now_ns() - start_ns;
		if (waited_ns > STOP_TIMEOUT_NS)
			return -ETIMEDOUT;
		struct timespec pause = clock_timespec(SHORTEST_PAUSE_NS + waited_ns / 8);
		nanosleep(&pause, NULL);
	}
}

/* Our own interruption, or the process stopping or continuing. */
static bool is_event(int stop)
{
	return stop >> 8 == PTRACE_EVENT_STOP;
}

static int interrupt(pid_t tid, bool stopped)
{
	long signal = 0;

	for (;; stopped = true) {
		/* Any other stop uses up the request, so it is made again each time. */
		if (ptrace(PTRACE_INTERRUPT, tid, NULL, NULL) < 0 ||
		    (stopped && ptrace(PTRACE_CONT, tid, NULL, signal) < 0))
			return -errno;
		int stop = wait_for_stop(tid);
		if (stop < 0)
			return stop;
		if (is_event(stop))
			return 0;
		signal = stop;
	}
}

int tracee_seize(pid_t tid)
{
	if (ptrace(PTRACE_SEIZE, tid, NULL, (long)PTRACE_O_TRACESYSGOOD) < 0)
		return -errno;
	return interrupt(tid, false);
}

int tracee_settle(pid_t tid)
{
	return interrupt(tid, true);
}

int tracee_run_call(pid_t tid)
{
	long signal = 0;

	/* One stop on the way into the call, and one on the way out. */
	for (int stops = 0; stops < 2;) {
		if (ptrace(PTRACE_SYSCALL, tid, NULL, signal) < 0)
			return -errno;
		int stop = wait_for_stop(tid);
		if (stop < 0)
			return stop;
		signal = stop == SIGSTOP ? SIGSTOP : 0;
		if (stop == SYSCALL_STOP)
			stops++;
		else if (!signal && !is_event(stop))
			return -EFAULT;
	}
	return 0;
}

void tracee_release(pid_t tid)
{
	ptrace(PTRACE_DETACH, tid, NULL, NULL);
}
