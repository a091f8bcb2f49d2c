/*
 * No stop is ever collected, only looked at (WNOWAIT). Collecting a signal's stop clears the
 * signal, which would be lost if we died before passing it on, and collecting an exit would take
 * the status from the real parent. Nor do we use breakpoints or single steps: if we died at the
 * wrong moment their SIGTRAP would kill the target, whereas these stops leave nothing behind.
 */
#include "probe/tracee.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "probe/permission.h"

#define STOP_TIMEOUT_NS (2 * NS_PER_S)
#define SHORTEST_PAUSE_NS (5 * NS_PER_US)
#define LONGEST_PAUSE_NS NS_PER_MS

void tracer_prepare(int kept_fd)
{
	prctl(PR_SET_TIMERSLACK, 1UL);
	if (unshare(CLONE_FILES) == 0)
		file_close_others(kept_fd, (const int[]){ STDERR_FILENO }, 1);
}

/* Returns what the present stop reports, or -EAGAIN. */
static int peek(pid_t tid)
{
	siginfo_t info = { 0 };

	if (waitid(P_PID, tid, &info, WSTOPPED | WEXITED | WNOWAIT | WNOHANG | __WALL) < 0)
		return -ESRCH;
	if (!info.si_pid)
		return -EAGAIN;
	return info.si_code == CLD_TRAPPED ? info.si_status : -ESRCH;
}

bool tracee_linger(uint64_t start_ns)
{
	uint64_t waited_ns = clock_now_ns() - start_ns;
	struct timespec pause =
		clock_timespec(MIN(SHORTEST_PAUSE_NS + waited_ns / 8, LONGEST_PAUSE_NS));

	nanosleep(&pause, NULL);
	return waited_ns <= STOP_TIMEOUT_NS;
}

/* Returns what the next stop reports. It polls, because waitid() has no timeout. */
static int next_stop(pid_t tid)
{
	uint64_t start_ns = clock_now_ns();
	int stop;

	while ((stop = peek(tid)) == -EAGAIN) {
		if (!tracee_linger(start_ns))
			return -ETIMEDOUT;
	}
	return stop;
}

/* Our own interruption, or the process stopping or continuing. */
static bool is_event(int stop)
{
	return stop >> 8 == PTRACE_EVENT_STOP;
}

/* Any other stop uses up the request, so it is made again each time. */
static int continue_to_interruption(pid_t tid, long signal)
{
	if (ptrace(PTRACE_INTERRUPT, tid, NULL, NULL) < 0 ||
	    ptrace(PTRACE_CONT, tid, NULL, signal) < 0)
		return -errno;
	return 0;
}

int tracee_request_stop(pid_t tid)
{
	if (ptrace(PTRACE_SEIZE, tid, NULL, (long)PTRACE_O_TRACESYSGOOD) < 0 ||
	    ptrace(PTRACE_INTERRUPT, tid, NULL, NULL) < 0)
		return -errno;
	return 0;
}

int tracee_poll_stop(pid_t tid)
{
	int stop = peek(tid);

	if (stop < 0)
		return stop;
	if (is_event(stop))
		return 0;
	return continue_to_interruption(tid, stop) ?: -EAGAIN;
}

static int await_stop(pid_t tid)
{
	int result = -EAGAIN;

	while (result == -EAGAIN) {
		int stop = next_stop(tid);

		result = stop < 0 ? stop : tracee_poll_stop(tid);
	}
	return result;
}

int tracee_seize(pid_t tid)
{
	return tracee_request_stop(tid) ?: await_stop(tid);
}

int tracee_settle(pid_t tid)
{
	return continue_to_interruption(tid, 0) ?: await_stop(tid);
}

int tracee_run_call(pid_t tid)
{
	long signal = 0;

	/* One stop on the way into the call, and one on the way out. */
	for (int stops = 0; stops < 2;) {
		if (ptrace(PTRACE_SYSCALL, tid, NULL, signal) < 0)
			return -errno;
		int stop = next_stop(tid);
		if (stop < 0)
			return stop;
		signal = stop == SIGSTOP ? SIGSTOP : 0;
		if (stop == TRACEE_SYSCALL_STOP)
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

int tracee_explain(pid_t pid, pid_t tid, int result, struct error *err)
{
	if (result == -EPERM || result == -EACCES)
		return permission_explain(pid, tid, err);
	if (result == -ESRCH)
		return error_set(err, ESRCH, "thread %d of process %d has ended", tid, pid);
	if (result != -ETIMEDOUT)
		return error_set(err, -result, "cannot control thread %d of process %d: %s", tid,
				 pid, strerror(-result));
	error_set(err, ETIMEDOUT, "thread %d of process %d does not respond", tid, pid);
	error_remedy(err, "check that it is not frozen, stuck in the kernel, "
			  "or kept off its CPU by a real-time thread");
	return result;
}
