/* Sampling, tracing and probes: what needs the kernel's leave, but no hardware counter. */
#include <errno.h>
#include <linux/capability.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/privilege.h"
#include "collect/abilities/survey.h"
#include "collect/calls/uprobes/thread.h"
#include "collect/kernel/tracefs.h"
#include "collect/perf/event.h"
#include "probe/napi/probe.h"
#include "probe/permission.h"

#define ANY_PERIOD 1000000

static int try_event(struct perf_event_attr attr, bool in_kernel, struct error *why)
{
	attr.sample_period = ANY_PERIOD;
	attr.exclude_kernel = !in_kernel;

	int fd = perf_event_open(&attr, PERF_SELF, PERF_ANY_CPU, why);

	return fd < 0 ? fd : close(fd);
}

static int try_sampling(struct error *why)
{
	return try_event(perf_event_describe(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK), false,
			 why);
}

static int try_kernel_stacks(struct error *why)
{
	return try_event(perf_event_describe(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK), true,
			 why);
}

static int try_switch_tracepoint(struct tracefs *tracefs, struct error *why)
{
	const struct tep_event *event = tracefs_event(tracefs, "sched", "sched_switch");

	if (event)
		return try_event(perf_event_describe(PERF_TYPE_TRACEPOINT, event->id), true, why);
	error_set(why, ENOENT, "the scheduler's tracepoints cannot be read");
	error_remedy(why, "run as root, on a kernel built with CONFIG_EVENT_TRACING");
	return -ENOENT;
}

static int try_tracepoints(struct error *why)
{
	struct tracefs tracefs;
	int rc = tracefs_open(&tracefs, why);

	if (rc < 0) {
		error_remedy(why, "run as root");
		privilege_advise(why, CAP_SYS_ADMIN);
	} else {
		rc = try_switch_tracepoint(&tracefs, why);
	}
	tracefs_close(&tracefs);
	return rc;
}

/* From a sibling, since Yama lets a parent do what it may not do to any other process. */
static bool sibling_can_trace(pid_t subject)
{
	int status = -1;
	pid_t tracer = fork();

	if (tracer == 0)
		_exit(ptrace(PTRACE_SEIZE, subject, NULL, NULL) < 0);
	return tracer > 0 && waitpid(tracer, &status, 0) == tracer && status == 0;
}

static int try_attaching(struct error *why)
{
	int lifeline[2];
	int rc = 0;
	char byte;

	if (pipe(lifeline) < 0)
		return error_errno(why, "cannot make a pipe");

	pid_t subject = fork();

	if (subject == 0) {
		close(lifeline[1]);
		_exit(read(lifeline[0], &byte, 1) < 0);
	}
	if (subject < 0)
		rc = error_errno(why, "cannot start a process to try on");
	else if (!sibling_can_trace(subject))
		rc = permission_explain(subject, subject, why);
	close(lifeline[0]);
	close(lifeline[1]);
	if (subject > 0)
		waitpid(subject, NULL, 0);
	return rc;
}

/* No program has the id 0, but only those who may use BPF are told so. Nothing is loaded. */
static int try_bpf(struct error *why)
{
	struct bpf_facts facts;
	int rc = bpf_facts_read(&facts, 0, why);

	return rc == -ENOENT ? 0 : rc;
}

int whole_cpus_allowed(struct error *why)
{
	struct credentials ours;
	long paranoia = 0;

	if (credentials_read(&ours, getpid(), getpid()) == 0 &&
	    (credentials_can(&ours, CAP_PERFMON) || credentials_can(&ours, CAP_SYS_ADMIN)))
		return try_kernel_stacks(why);
	file_read_number(&paranoia, "/proc/sys/kernel/perf_event_paranoid");
	if (paranoia <= 0)
		return try_kernel_stacks(why);
	error_set(why, EACCES, "kernel.perf_event_paranoid is %ld", paranoia);
	error_remedy(why, "run as root, or: sudo sysctl kernel.perf_event_paranoid=0");
	privilege_advise(why, CAP_PERFMON);
	return -EACCES;
}

static const struct trial {
	const char *what;
	int (*run)(struct error *why);
	const char *use;
} trials[] = {
	{ "sampling", try_sampling, "where a program's time goes" },
	{ "kernel stacks", try_kernel_stacks, "the kernel's share of that time" },
	{ "whole CPUs", whole_cpus_allowed, "all that runs on them: -a, -C and --nic" },
	{ "tracepoints", try_tracepoints, "what interrupted a slow call" },
	{ "probes", try_attaching, "DPDK's polls and timed calls, in a running process" },
	{ "uprobes", uprobes_available, "timed calls without writing to the program" },
	{ "BPF", try_bpf, "NAPI's polls, and XDP's failures and run time" },
};

void survey_kernel(struct writer *writer)
{
	for (const struct trial *trial = trials; trial < trials + LENGTH(trials); trial++) {
		struct error why = {};
		int rc = trial->run(&why);

		ability_put(writer, trial->what, trial->use, rc < 0 ? &why : NULL);
	}
}
