/*
 * Each change to the thread is one ptrace request, and they come in an order that is safe to cut
 * short anywhere:
 *
 *   lay the way home     nothing runs it yet
 *   set the usual mask   a signal that sigsuspend or ppoll unblocked must wait for their restart
 *   set the registers    from here on, a thread that is let go takes the way home
 *   block signals        they wait, and the way home unblocks them
 *   make the calls       each from the top of the way home
 *   restore the mask, then the registers, then the padding
 */
#include "probe/borrow.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "probe/lock.h"
#include "probe/resume.h"
#include "probe/seccomp.h"
#include "probe/tracee.h"
#include "probe/volunteer.h"
#include "probe/way_home.h"

#define USER_CODE_SEGMENT_64 0x33
#define GET_SYSCALL_USER_DISPATCH_CONFIG 0x4211
#define NO_CALL UINT64_MAX
#define NO_DESCRIPTOR UINT32_MAX
#define ATTEMPTS 5

struct borrowed {
	struct errand *errand;
	struct way_home_site site;
	pid_t tid;
	struct user_regs_struct regs; /* to be given back */
	uint64_t signal_mask;	      /* likewise */
	uint32_t descriptor;
	bool lost; /* we could not stop it again, so it must find its own way */

	struct error *err;
	int result;

	errand_chore *chore; /* for the caller's thread; NULL once the errand is over */
	int chore_result;
	sem_t chore_given, chore_done;
};

static int trace_failed(const struct borrowed *thread, int result, struct error *err)
{
	return tracee_explain(thread->errand->memory->pid, thread->tid, result, err);
}

static int set_registers(const struct borrowed *thread, const struct user_regs_struct *regs)
{
	return ptrace(PTRACE_SETREGS, thread->tid, NULL, regs) < 0 ? -errno : 0;
}

static int set_signal_mask(const struct borrowed *thread, uint64_t mask)
{
	return ptrace(PTRACE_SETSIGMASK, thread->tid, sizeof(mask), &mask) < 0 ? -errno : 0;
}

static int point_at(const struct borrowed *thread, uint64_t entry, const struct call *call)
{
	struct user_regs_struct regs = thread->regs;

	regs.rip = thread->site.address + entry;
	regs.orig_rax = NO_CALL; /* or the kernel would restart the thread's own call here */
	regs.rbx = thread->descriptor;
	regs.rax = call->number;
	regs.rdi = call->args[0];
	regs.rsi = call->args[1];
	regs.rdx = call->args[2];
	regs.r10 = call->args[3];
	regs.r8 = call->args[4];
	regs.r9 = call->args[5];
	return set_registers(thread, &regs);
}

static int64_t make_call(struct borrowed *thread, uint64_t entry, const struct call *call,
			 struct error *err)
{
	struct user_regs_struct after = { 0 };
	int result = point_at(thread, entry, call);

	if (result == 0)
		result = tracee_run_call(thread->tid);
	if (result == 0 && ptrace(PTRACE_GETREGS, thread->tid, NULL, &after) < 0)
		result = -errno;
	if (result < 0) {
		thread->lost = result != -EFAULT;
		return trace_failed(thread, result, err);
	}
	if ((int64_t)after.rax < 0) {
		errno = (int)-after.rax;
		return error_errno(err, "cannot load a probe: %s failed in process %d", call->name,
				   thread->errand->memory->pid);
	}
	return (int64_t)after.rax;
}

int64_t borrowed_call(struct borrowed *thread, const struct call *call, struct error *err)
{
	return make_call(thread, WAY_HOME_CALL, call, err);
}

int64_t borrowed_open(struct borrowed *thread, const struct call *call, struct error *err)
{
	int64_t result = make_call(thread, WAY_HOME_OPEN, call, err);

	if (result >= 0)
		thread->descriptor = result;
	return result;
}

int borrowed_delegate(struct borrowed *thread, errand_chore *chore)
{
	thread->chore = chore;
	sem_post(&thread->chore_given);
	TEMP_FAILURE_RETRY(sem_wait(&thread->chore_done));
	thread->chore = NULL;
	return thread->chore_result;
}

static void do_chores(struct borrowed *thread)
{
	while (TEMP_FAILURE_RETRY(sem_wait(&thread->chore_given)) == 0 && thread->chore) {
		thread->chore_result = thread->chore(thread->errand->context, thread->err);
		sem_post(&thread->chore_done);
	}
}

uint64_t borrowed_text(const struct borrowed *thread)
{
	return thread->site.address + offsetof(struct way_home, text);
}

static int check_calls(const struct borrowed *thread, const seccomp_filters *filters,
		       const struct call *calls, size_t count, struct error *err)
{
	for (const struct call *call = calls; call < calls + count; call++) {
		if (seccomp_allows(filters, call))
			continue;
		error_set(
			err, EPERM,
			"the seccomp filter of process %d forbids %s, which loading a probe needs",
			thread->errand->memory->pid, call->name);
		error_remedy(err, "allow that call in the filter, or run the program without it");
		return -EPERM;
	}
	return 0;
}

static int check_seccomp(struct borrowed *thread, struct error *err)
{
	const struct errand *errand = thread->errand;
	const struct call way_home_calls[] = {
		CALL(close, CALL_UNKNOWN, CALL_UNKNOWN, CALL_UNKNOWN, CALL_UNKNOWN, CALL_UNKNOWN,
		     CALL_UNKNOWN),
		CALL(rt_sigprocmask, SIG_SETMASK, CALL_UNKNOWN, 0, sizeof(uint64_t), CALL_UNKNOWN,
		     CALL_UNKNOWN),
	};
	seccomp_filters filters = { 0 };
	bool filtered;

	int result = seccomp_precheck(errand->memory->pid, thread->tid, &filtered, err);
	if (result < 0 || !filtered)
		return result;
	result = seccomp_read(&filters, errand->memory->pid, thread->tid, err);
	if (result < 0 || !seccomp_allows(&filters, &CALL(restart_syscall, 0))) {
		resume_avoid_restart_syscall(&thread->regs);
		set_registers(thread, &thread->regs);
	}
	if (result == 0)
		result = check_calls(thread, &filters, errand->plan, errand->plan_count, err);
	if (result == 0)
		result = check_calls(thread, &filters, way_home_calls, LENGTH(way_home_calls), err);
	seccomp_free(&filters);
	return result;
}

/* Wine and other emulators have the kernel hand system calls back to them. */
static bool intercepts_calls(const struct borrowed *thread)
{
	struct {
		uint64_t mode;
		uint64_t others[3];
	} dispatch = { 0 };

	ptrace(GET_SYSCALL_USER_DISPATCH_CONFIG, thread->tid, sizeof(dispatch), &dispatch);
	return dispatch.mode != 0;
}

/* Notes how the stopped thread is to go on, and whether it can be used. */
static int examine(struct borrowed *thread, struct error *err)
{
	const struct memory *memory = thread->errand->memory;
	uint64_t *mask = &thread->signal_mask;

	if (ptrace(PTRACE_GETREGS, thread->tid, NULL, &thread->regs) < 0)
		return trace_failed(thread, -errno, err);
	if (thread->regs.cs != USER_CODE_SEGMENT_64)
		return error_set(err, ENOTSUP, "process %d is running 32-bit code", memory->pid);
	/* At once: until this is done, our death would let the thread see EINTR. */
	resume_hide_interruption(&thread->regs);
	set_registers(thread, &thread->regs);

	/* An exec from now on ends the thread, so this is the last moment to look for one. */
	if (memory_is_gone(memory))
		return memory_gone(memory, err);
	if (intercepts_calls(thread))
		return error_set(err, ENOTSUP, "process %d intercepts its own system calls",
				 memory->pid);
	if (ptrace(PTRACE_GETSIGMASK, thread->tid, sizeof(*mask), mask) < 0)
		return trace_failed(thread, -errno, err);
	resume_abort_rseq(&thread->regs, thread->tid, memory);
	return check_seccomp(thread, err);
}

static int lead_away(struct borrowed *thread)
{
	struct user_regs_struct home = thread->regs;

	resume_restart_call(&home);
	struct way_home way = {
		.rax = home.rax,
		.rbx = home.rbx,
		.rcx = home.rcx,
		.rdx = home.rdx,
		.rsi = home.rsi,
		.rdi = home.rdi,
		.r8 = home.r8,
		.r9 = home.r9,
		.r10 = home.r10,
		.r11 = home.r11,
		.rip = home.rip,
		.signal_mask = thread->signal_mask,
	};
	memcpy(way.code, way_home_code, sizeof(way.code));
	snprintf(way.text, sizeof(way.text), "%s", thread->errand->text);

	int result = way_home_lay(&thread->site, thread->tid, &way);
	if (result == 0)
		result = set_signal_mask(thread, thread->signal_mask);
	if (result == 0)
		result = point_at(thread, WAY_HOME_RETURN, &(struct call){ 0 });
	return result < 0 ? result : set_signal_mask(thread, UINT64_MAX);
}

/*
 * Better than the way home, which is left to run if this fails: the kernel itself decides between
 * restarting the thread's call and failing it for a signal that came meanwhile.
 */
static void lead_back(struct borrowed *thread)
{
	struct call close_call = CALL(close, thread->descriptor);
	struct error ignored;

	if (!thread->lost && thread->descriptor != NO_DESCRIPTOR) {
		thread->descriptor = NO_DESCRIPTOR;
		borrowed_call(thread, &close_call, &ignored);
	}
	if (!thread->lost && tracee_settle(thread->tid) == 0 &&
	    set_signal_mask(thread, thread->signal_mask) == 0 &&
	    set_registers(thread, &thread->regs) == 0)
		way_home_clear(&thread->site, thread->tid);
}

static int use(struct borrowed *thread, struct error *err)
{
	int result = examine(thread, err);

	if (result < 0)
		return result;
	result = lead_away(thread);
	if (result < 0)
		return trace_failed(thread, result, err);
	result = thread->errand->run(thread, thread->errand->context, err);
	lead_back(thread);
	return result;
}

static int visit(struct borrowed *thread)
{
	uint64_t start_ns = clock_now_ns();
	int result = tracee_seize(thread->tid);

	if (result < 0)
		return trace_failed(thread, result, thread->err);
	thread->errand->stopped_tid = thread->tid;
	result = use(thread, thread->err);
	tracee_release(thread->tid);
	thread->errand->stopped_ns = clock_now_ns() - start_ns;
	return result;
}

/* A thread of its own, because only the tracer's exit lets go of a thread that will not stop. */
static void *trace(void *argument)
{
	struct borrowed *thread = argument;

	tracer_prepare(thread->errand->memory->fd);
	thread->result = visit(thread);
	sem_post(&thread->chore_given);
	return NULL;
}

static int attempt(struct errand *errand, struct error *err)
{
	struct borrowed thread = { .errand = errand, .descriptor = NO_DESCRIPTOR, .err = err };
	pid_t pid = errand->memory->pid;
	pthread_t tracer;
	bool filtered;

	int result = way_home_find_site(&thread.site, errand->memory, err);
	if (result < 0)
		return result;
	thread.tid = volunteer_choose(pid);
	if (!thread.tid)
		return memory_gone(errand->memory, err);
	result = seccomp_precheck(pid, thread.tid, &filtered, err);
	if (result < 0)
		return result;
	sem_init(&thread.chore_given, 0, 0);
	sem_init(&thread.chore_done, 0, 0);
	errno = pthread_create(&tracer, NULL, trace, &thread);
	if (errno)
		return error_errno(err, "cannot start a thread");
	do_chores(&thread);
	pthread_join(tracer, NULL);
	return thread.result;
}

int borrow_run(struct errand *errand, struct error *err)
{
	int result = -ESRCH;

	/* Two at once would lay their ways home in the same place. */
	if (turn_take(errand->memory, TURN_TO_STOP, err) < 0)
		return -EBUSY;
	/* The chosen thread may end before it is stopped. */
	for (int i = 0; i < ATTEMPTS && result == -ESRCH && !errand->stopped_tid; i++)
		result = attempt(errand, err);
	turn_end(errand->memory, TURN_TO_STOP);
	return result;
}

static int make_only_call(struct borrowed *thread, void *call, struct error *err)
{
	int64_t result = borrowed_call(thread, call, err);

	return result < 0 ? (int)result : 0;
}

int borrow_for_call(const struct memory *memory, struct call *call, struct error *err)
{
	struct errand errand = { .memory = memory,
				 .plan = call,
				 .plan_count = 1,
				 .text = "",
				 .run = make_only_call,
				 .context = call };

	return borrow_run(&errand, err);
}
