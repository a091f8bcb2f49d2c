/*
 * A breakpoint would kill the program if we died while it was set, so the loader is followed by its
 * system calls instead. It relocates the program after all its libraries, and then makes the
 * program's relocated data read-only: that mprotect is the moment. A static glibc does the same,
 * once it has resolved its IFUNCs. Other static programs are ready at the exec.
 */
#include "probe/startup.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "probe/tracee.h"
#include "symbols/maps.h"
#include "symbols/object.h"

/* After which the moment is taken to have been missed. */
#define MAX_LOADER_CALLS 100000
#define MAX_STATIC_CALLS 32

#define EXEC_STOP (SIGTRAP | PTRACE_EVENT_EXEC << 8)

struct startup {
	pid_t pid;
	bool (*loaded)(void *context);
	void *context;
	pthread_t tracer;
	sem_t attached;
	int result; /* of attaching */
	bool is_loading;
	bool is_ending;

	/* Since the last exec. */
	long calls_left;
	bool has_relro;
	bool is_protecting; /* the present call is the moment */
};

static void examine_program(struct startup *startup)
{
	bool has_loader = false;
	GElf_Shdr section;
	GElf_Phdr segment;
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/exe", startup->pid);
	struct object *program = object_from_file(open(path, O_RDONLY | O_CLOEXEC));
	startup->has_relro = false;
	startup->is_protecting = false;
	startup->calls_left = 0;
	if (!program)
		return;
	for (int i = 0; gelf_getphdr(program->elf, i, &segment); i++) {
		has_loader |= segment.p_type == PT_INTERP;
		startup->has_relro |= segment.p_type == PT_GNU_RELRO;
	}
	if (has_loader)
		startup->calls_left = MAX_LOADER_CALLS;
	else if (startup->has_relro && object_section(program, ".rela.plt", &section))
		startup->calls_left = MAX_STATIC_CALLS;
	object_free(program);
}

static bool is_in_program(pid_t pid, uint64_t address)
{
	struct maps maps = { 0 };
	struct error ignored;

	maps_read(&maps, pid, &ignored);
	const struct mapping *mapping = maps_at(&maps, address);
	bool is_program = mapping && maps_is_program(mapping, pid);
	maps_free(&maps);
	return is_program;
}

/* Without relro in the program, a library's has to do: by then all of them are mapped. */
static bool is_ready_after_call(struct startup *startup)
{
	struct __ptrace_syscall_info call = { 0 };

	ptrace(PTRACE_GET_SYSCALL_INFO, startup->pid, sizeof(call), &call);
	if (call.op != PTRACE_SYSCALL_INFO_ENTRY)
		return startup->is_protecting || --startup->calls_left <= 0;
	startup->is_protecting =
		call.entry.nr == SYS_mprotect && call.entry.args[2] == PROT_READ &&
		(!startup->has_relro || is_in_program(startup->pid, call.entry.args[0]));
	return false;
}

static void set_loading(struct startup *startup, bool is_loading)
{
	__atomic_store_n(&startup->is_loading, is_loading, __ATOMIC_RELEASE);
}

/* Returns whether to go on following. */
static bool hand_over(struct startup *startup)
{
	if (tracee_settle(startup->pid) < 0)
		return false;
	tracee_held = startup->pid;
	bool is_done = startup->loaded(startup->context);
	tracee_held = 0;
	set_loading(startup, false);
	return !is_done;
}

static bool is_stopped_by_signal(int stop)
{
	return stop >> 8 == PTRACE_EVENT_STOP && (stop & 0xff) != SIGTRAP;
}

/* Returns whether to go on following. */
static bool handle_stop(struct startup *startup, int stop)
{
	bool is_ready = false;
	long signal = 0;

	if (is_stopped_by_signal(stop))
		return ptrace(PTRACE_LISTEN, startup->pid, NULL, NULL) == 0;
	if (stop == EXEC_STOP) {
		set_loading(startup, true);
		examine_program(startup);
		is_ready = startup->calls_left == 0;
	} else if (stop == TRACEE_SYSCALL_STOP) {
		is_ready = is_ready_after_call(startup);
	} else if (stop >> 8 == 0) {
		signal = stop;
	}
	if (is_ready && !hand_over(startup))
		return false;
	return ptrace(startup->is_loading ? PTRACE_SYSCALL : PTRACE_CONT, startup->pid, NULL,
		      signal) == 0;
}

/* Its exit lets the program go, whatever state that is in. */
static void *follow(void *argument)
{
	struct startup *startup = argument;
	long options = PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEEXEC;

	prctl(PR_SET_TIMERSLACK, 1UL);
	startup->result = ptrace(PTRACE_SEIZE, startup->pid, NULL, options) < 0 ? -errno : 0;
	sem_post(&startup->attached);
	while (startup->result == 0) {
		int stop = tracee_wait(startup->pid, &startup->is_ending);

		if (stop < 0 || !handle_stop(startup, stop))
			break;
	}
	set_loading(startup, false);
	return NULL;
}

int startup_follow(struct startup **out, pid_t pid, bool (*loaded)(void *context), void *context,
		   struct error *err)
{
	struct startup *startup = alloc_zeroed(1, sizeof(*startup));

	*startup = (struct startup){ .pid = pid, .loaded = loaded, .context = context };
	sem_init(&startup->attached, 0, 0);
	errno = pthread_create(&startup->tracer, NULL, follow, startup);
	if (errno) {
		int result = error_errno(err, "cannot start a thread");
		free(startup);
		return result;
	}
	TEMP_FAILURE_RETRY(sem_wait(&startup->attached));
	int result = startup->result;
	if (result < 0) {
		startup_end(startup);
		return tracee_explain(pid, pid, result, err);
	}
	*out = startup;
	return 0;
}

bool startup_is_loading(const struct startup *startup)
{
	return __atomic_load_n(&startup->is_loading, __ATOMIC_ACQUIRE);
}

void startup_end(struct startup *startup)
{
	if (!startup)
		return;
	__atomic_store_n(&startup->is_ending, true, __ATOMIC_RELAXED);
	pthread_join(startup->tracer, NULL);
	sem_destroy(&startup->attached);
	free(startup);
}
