#include "probe/pause.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "probe/lock.h"
#include "probe/resume.h"
#include "probe/seccomp.h"
#include "probe/tracee.h"

#define TID_LIMIT (1 << 22) /* the kernel's highest pid_max */
#define EXEC_CHECK_NS (100 * NS_PER_MS)

/* Mapped and not allocated, for the guardian's sake. Little of it is ever touched. */
struct roll {
	struct pause *pause;
	struct error *err;
	int result;
	bool may_allocate;
	size_t listed; /* even those that ended before they could be seized */
	size_t seized;
	size_t stopped;
	pid_t tids[TID_LIMIT];
	bool seen[TID_LIMIT];
};

/* A first thread that has exited stays listed for as long as the others live. */
static bool has_ended(pid_t pid, pid_t tid)
{
	char status[256];

	if (file_read(status, sizeof(status), "/proc/%d/task/%d/status", pid, tid) <= 0)
		return true;
	const char *state = file_field(status, "State");
	return !state || *state == 'Z' || *state == 'X';
}

static int seize(struct roll *roll, pid_t tid)
{
	pid_t pid = roll->pause->memory->pid;

	if (tid <= 0 || tid >= TID_LIMIT || roll->seen[tid] ||
	    (roll->pause->only_tid && tid != roll->pause->only_tid))
		return 0;
	roll->seen[tid] = true;
	roll->listed++;
	int result = tracee_request_stop(tid);
	if (result < 0)
		return has_ended(pid, tid) ? 0 : tracee_explain(pid, tid, result, roll->err);
	roll->tids[roll->seized] = tid;
	__atomic_store_n(&roll->seized, roll->seized + 1, __ATOMIC_RELEASE);
	return 0;
}

static int seize_listed(struct roll *roll, int folder)
{
	_Alignas(struct dirent64) char entries[8192];
	const struct dirent64 *entry;
	int result = 0;

	lseek(folder, 0, SEEK_SET);
	for (ssize_t size; (size = getdents64(folder, entries, sizeof(entries))) > 0;) {
		for (ssize_t at = 0; at < size && result == 0; at += entry->d_reclen) {
			entry = (const struct dirent64 *)(entries + at);
			result = seize(roll, (pid_t)strtol(entry->d_name, NULL, 10));
		}
	}
	return result;
}

#ifdef __x86_64__

/* A timed sleep goes on through restart_syscall. A filter that is not read may forbid that. */
static bool may_restart(const struct roll *roll, pid_t tid)
{
	pid_t pid = roll->pause->memory->pid;
	seccomp_filters filters = { 0 };
	struct error ignored;
	bool filtered;

	if (seccomp_precheck(pid, tid, &filtered, &ignored) < 0)
		return false;
	if (!filtered || !roll->may_allocate)
		return !filtered;
	bool allowed = seccomp_read(&filters, pid, tid, &ignored) == 0 &&
		       seccomp_allows(&filters, &CALL(restart_syscall, 0));
	seccomp_free(&filters);
	return allowed;
}

/* At once: until this is done, our death would let the thread see EINTR. */
static void hide_stop(const struct roll *roll, pid_t tid)
{
	struct user_regs_struct regs;

	if (ptrace(PTRACE_GETREGS, tid, NULL, &regs) < 0)
		return;
	uint64_t result = regs.rax;
	resume_avoid_restart_syscall(&regs);
	if (regs.rax != result && may_restart(roll, tid))
		return;
	resume_hide_interruption(&regs);
	if (regs.rax != result)
		ptrace(PTRACE_SETREGS, tid, NULL, &regs);
}

#else

/* arm64 forgets which call a thread was in before it lets a tracer look. */
#define hide_stop(roll, tid) ((void)0)

#endif

/* The first thread's end is not reported while others live, and it may have been ending. */
static bool is_awaited(pid_t pid, pid_t tid)
{
	return tracee_poll_stop(tid) == -EAGAIN && !(tid == pid && has_ended(pid, tid));
}

/* Brings those that have stopped to the front, so that none waits for a slower one to be seen to.
 */
static void take_stopped(struct roll *roll)
{
	for (size_t i = roll->stopped; i < roll->seized; i++) {
		pid_t tid = roll->tids[i];

		if (is_awaited(roll->pause->memory->pid, tid))
			continue;
		hide_stop(roll, tid);
		roll->tids[i] = roll->tids[roll->stopped];
		roll->tids[roll->stopped++] = tid;
	}
}

static int await_seized(struct roll *roll)
{
	uint64_t start_ns = clock_now_ns();

	for (take_stopped(roll); roll->stopped < roll->seized; take_stopped(roll)) {
		if (!tracee_linger(start_ns))
			return tracee_explain(roll->pause->memory->pid, roll->tids[roll->stopped],
					      -ETIMEDOUT, roll->err);
	}
	return 0;
}

/*
 * Only a running thread can start another, or hide another from the listing by ending during it.
 * So a round that finds none new has found them all.
 */
static int stop_all(struct roll *roll, int folder)
{
	for (;;) {
		size_t listed = roll->listed;
		int result = seize_listed(roll, folder);

		if (roll->listed == listed)
			return result;
		result = await_seized(roll) ?: result;
		if (result < 0)
			return result;
	}
}

static void *trace(void *argument)
{
	struct roll *roll = argument;
	struct pause *pause = roll->pause;
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/task", pause->memory->pid);
	int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (folder < 0 || memory_is_gone(pause->memory)) {
		roll->result = -ESRCH;
	} else {
		pause->start_ns = clock_now_ns();
		roll->result = stop_all(roll, folder);
		pause->tids = roll->tids;
		pause->count = roll->seized;
		if (roll->result == 0)
			roll->result = pause->run(pause, roll->err);
		for (size_t i = 0; i < roll->seized; i++)
			tracee_release(roll->tids[i]);
		pause->duration_ns = clock_now_ns() - pause->start_ns;
	}
	if (folder >= 0)
		close(folder);
	return NULL;
}

/*
 * An exec waits for us to collect the threads that it has killed, and attaching waits for the exec.
 * The first thread is left alone: its status is the process's.
 */
static void collect_dead(const struct roll *roll)
{
	for (size_t i = __atomic_load_n(&roll->seized, __ATOMIC_ACQUIRE); i-- > 0;) {
		pid_t tid = roll->tids[i];
		siginfo_t info = { 0 };

		if (tid != roll->pause->memory->pid &&
		    waitid(P_PID, tid, &info, WEXITED | WNOWAIT | WNOHANG | __WALL) == 0 &&
		    info.si_pid && info.si_code != CLD_TRAPPED)
			waitpid(tid, NULL, WNOHANG | __WALL);
	}
}

static void *prepare_and_trace(void *argument)
{
	const struct roll *roll = argument;

	tracer_prepare(roll->pause->memory->fd);
	return trace(argument);
}

/* A thread of its own, because only the tracer's exit lets go of a thread that will not stop. */
static void *trace_on_thread(void *argument)
{
	struct roll *roll = argument;
	pthread_t tracer;

	errno = pthread_create(&tracer, NULL, prepare_and_trace, roll);
	if (errno) {
		roll->result = error_errno(roll->err, "cannot start a thread");
		return NULL;
	}
	for (;;) {
		struct timespec until =
			clock_timespec(clock_read_ns(CLOCK_REALTIME) + EXEC_CHECK_NS);

		if (pthread_timedjoin_np(tracer, NULL, &until) != ETIMEDOUT)
			return NULL;
		collect_dead(roll);
	}
}

static const struct roll *alarmed_roll;

static void collect_on_alarm(int signal __attribute__((unused)))
{
	int saved = errno;

	collect_dead(alarmed_roll);
	errno = saved;
}

/* A guardian may start no thread, so a timer does the collecting. */
static void *trace_with_alarm(void *roll)
{
	const struct timeval period = { .tv_usec = EXEC_CHECK_NS / NS_PER_US };
	sigset_t alarm;

	alarmed_roll = roll;
	prctl(PR_SET_TIMERSLACK, 1UL);
	sigemptyset(&alarm);
	sigaddset(&alarm, SIGALRM);
	sigaction(SIGALRM,
		  &(struct sigaction){ .sa_handler = collect_on_alarm, .sa_flags = SA_RESTART },
		  NULL);
	setitimer(ITIMER_REAL, &(struct itimerval){ period, period }, NULL);
	sigprocmask(SIG_UNBLOCK, &alarm, NULL);
	trace(roll);
	sigprocmask(SIG_BLOCK, &alarm, NULL);
	return NULL;
}

static int run_with(void *(*tracer)(void *roll), struct pause *pause, struct error *err)
{
	struct roll *roll = mmap(NULL, sizeof(*roll), PROT_READ | PROT_WRITE,
				 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	if (roll == MAP_FAILED)
		return error_errno(err, "cannot list the threads of process %d",
				   pause->memory->pid);
	roll->pause = pause;
	roll->err = err;
	roll->may_allocate = tracer == trace_on_thread;
	roll->result = turn_take(pause->memory, TURN_TO_STOP, err);
	if (roll->result == 0)
		tracer(roll);
	turn_end(pause->memory, TURN_TO_STOP);
	int result = roll->result;
	munmap(roll, sizeof(*roll));
	pause->tids = NULL;
	return result == -ESRCH ? memory_gone(pause->memory, err) : result;
}

int pause_run(struct pause *pause, struct error *err)
{
	return run_with(trace_on_thread, pause, err);
}

int pause_run_last(struct pause *pause, struct error *err)
{
	return run_with(trace_with_alarm, pause, err);
}
