/*
 * A thread of its own traces the command, because that thread's end lets every tracee go at once,
 * as our death would. The chosen process is handed over in a plain stop, so that a source is free
 * to trace it in turn, and the kernel continues it if we die.
 */
#include "collect/gate.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/array.h"
#include "base/clock.h"
#include "base/table.h"
#include "collect/loading.h"
#include "collect/proc.h"
#include "probe/permission.h"
#include "probe/tracee.h"

/* Nothing is collected meanwhile, so a script is not followed for long. */
#define FOLLOW_NS (3 * NS_PER_S)
#define LOAD_NS (30 * NS_PER_S)
#define SHORTEST_PAUSE_NS (5 * NS_PER_US)

#define TRACE_OPTIONS \
	(PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEEXEC | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK)

static const char *const shells[] = { "bash", "busybox", "dash", "fish", "ksh", "sh", "zsh", NULL };
static const char *const wrappers[] = {
	"cgexec",  "choom",   "chroot",	 "chrt",    "coreutils", "env",	    "flock",
	"ionice",  "ip",      "nice",	 "nohup",   "nsenter",	 "numactl", "prlimit",
	"runuser", "setarch", "setpriv", "setsid",  "stdbuf",	 "su",	    "sudo",
	"taskset", "time",    "timeout", "unshare", "uclampset", NULL,
};

struct gate {
	struct launch *launch;
	const struct gate_visitor *visitor;
	struct error *err;
	struct table loading; /* struct loading, by pid */
	bool saw_shell;
	int lifeline[2];

	bool is_over;
	pid_t chosen;
	int result;
};

static bool runs_one_of(pid_t pid, const char *const *names)
{
	char *executable = proc_executable(pid);

	while (*names && strcmp(*names, basename(executable)) != 0)
		names++;
	free(executable);
	return *names != NULL;
}

bool gate_is_wrapper(pid_t pid)
{
	return runs_one_of(pid, shells) || runs_one_of(pid, wrappers);
}

static enum gate_role role_of(struct gate *gate, pid_t pid)
{
	gate->saw_shell |= runs_one_of(pid, shells);
	if (gate_is_wrapper(pid))
		return GATE_WRAPPER;
	return gate->saw_shell && pid != gate->launch->pid ? GATE_SCRIPTED : GATE_PROGRAM;
}

/* A pipe that signals the chosen process as soon as either end closes, however we die. */
static int tie_lifeline(struct gate *gate)
{
	if (pipe2(gate->lifeline, O_CLOEXEC) < 0)
		return error_errno(gate->err, "cannot hold %s", gate->launch->program);
	for (size_t end = 0; end < LENGTH(gate->lifeline); end++) {
		fcntl(gate->lifeline[end], F_SETOWN, gate->chosen);
		fcntl(gate->lifeline[end], F_SETSIG, SIGCONT);
		fcntl(gate->lifeline[end], F_SETFL, O_ASYNC);
	}
	return 0;
}

static void hand_over(struct gate *gate, pid_t pid)
{
	gate->chosen = pid;
	gate->is_over = true;
	if (gate->result > 0)
		gate->result = tie_lifeline(gate);
	kill(pid, gate->result < 0 ? SIGKILL : SIGSTOP);
	ptrace(PTRACE_DETACH, pid, NULL, NULL);
}

static void offer(struct gate *gate, pid_t pid)
{
	enum gate_role role = role_of(gate, pid);

	gate->result = gate->visitor->wants(gate->visitor->context, pid, role, gate->err);
	if (gate->result != 0) {
		hand_over(gate, pid);
		return;
	}
	gate->is_over = role == GATE_PROGRAM;
	ptrace(role == GATE_WRAPPER ? PTRACE_CONT : PTRACE_DETACH, pid, NULL, NULL);
}

static void handle_stop(struct gate *gate, pid_t pid, int stop)
{
	struct loading *loading = table_find(&gate->loading, &pid, sizeof(pid));
	int event = stop >> 8;
	long signal = event || stop == TRACEE_SYSCALL_STOP ? 0 : stop;

	if (event == PTRACE_EVENT_EXEC) {
		loading = table_get(&gate->loading, &pid, sizeof(pid), sizeof(*loading));
		loading_begin(loading, pid);
	}
	if (loading && stop == TRACEE_SYSCALL_STOP && loading_is_done(loading, pid)) {
		table_remove(&gate->loading, loading);
		offer(gate, pid);
	} else if (event == PTRACE_EVENT_STOP && (stop & 0xff) != SIGTRAP) {
		ptrace(PTRACE_LISTEN, pid, NULL, NULL); /* job control has stopped it */
	} else {
		ptrace(loading ? PTRACE_SYSCALL : PTRACE_CONT, pid, NULL, signal);
	}
}

static void handle_exit(struct gate *gate, pid_t pid)
{
	struct loading *loading = table_find(&gate->loading, &pid, sizeof(pid));

	if (loading)
		table_remove(&gate->loading, loading);
	/* The command's status is not ours to take. Any other's goes on to its parent only so. */
	if (pid == gate->launch->pid)
		gate->is_over = true;
	else
		waitpid(pid, NULL, __WALL);
}

static void pause_after(uint64_t idle_ns)
{
	struct timespec pause = clock_timespec(SHORTEST_PAUSE_NS + idle_ns / 8);

	nanosleep(&pause, NULL);
}

static void follow(struct gate *gate)
{
	uint64_t start_ns = clock_now_ns();

	for (uint64_t active_ns = start_ns; !gate->is_over;) {
		uint64_t limit_ns = table_count(&gate->loading) ? LOAD_NS : FOLLOW_NS;
		siginfo_t info = { 0 };

		if (clock_now_ns() - start_ns > limit_ns ||
		    waitid(P_ALL, 0, &info,
			   WSTOPPED | WEXITED | WNOWAIT | WNOHANG | __WALL | __WNOTHREAD) < 0)
			return;
		if (!info.si_pid) {
			pause_after(clock_now_ns() - active_ns);
			continue;
		}
		if (info.si_code == CLD_TRAPPED)
			handle_stop(gate, info.si_pid, info.si_status);
		else
			handle_exit(gate, info.si_pid);
		active_ns = clock_now_ns();
	}
}

static void *trace(void *context)
{
	struct gate *gate = context;
	pid_t pid = gate->launch->pid;

	if (ptrace(PTRACE_SEIZE, pid, NULL, (long)TRACE_OPTIONS) < 0) {
		gate->result = permission_explain(pid, pid, gate->err);
		return NULL;
	}
	launch_release(gate->launch);
	follow(gate);
	return NULL;
}

static void await_stop(pid_t pid)
{
	uint64_t start_ns = clock_now_ns();
	struct proc_stat stat;

	while (proc_stat(pid, pid, &stat) == 0 && !strchr("TZ", stat.state) &&
	       clock_now_ns() - start_ns < FOLLOW_NS)
		pause_after(clock_now_ns() - start_ns);
}

int gate_pass(struct launch *launch, const struct gate_visitor *visitor, struct error *err)
{
	struct gate gate = { .launch = launch, .visitor = visitor, .err = err };
	pthread_t tracer;

	errno = pthread_create(&tracer, NULL, trace, &gate);
	if (errno)
		return error_errno(err, "cannot follow %s", launch->program);
	pthread_join(tracer, NULL);
	table_free(&gate.loading);
	if (gate.chosen && gate.result == 0) {
		await_stop(gate.chosen);
		gate.result = visitor->take(visitor->context, gate.chosen, err);
		if (gate.result < 0)
			kill(gate.chosen, SIGKILL);
		close(gate.lifeline[0]);
		close(gate.lifeline[1]);
	}
	/* A wrapper such as sudo stops when its child does. */
	if (gate.chosen || gate.result < 0)
		kill(launch->pid, gate.result < 0 ? SIGKILL : SIGCONT);
	return gate.result;
}
