#include "collect/sampler/sleeper.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/privilege.h"

#define YAMA_ADMIN_ONLY 2

bool sleeper_asleep(pid_t pid, pid_t tid, uint64_t *switches)
{
	char status[8192];
	uint64_t voluntary, involuntary;

	if (file_read(status, sizeof(status), "/proc/%d/task/%d/status", pid, tid) < 0 ||
	    !file_field_number(status, "voluntary_ctxt_switches", &voluntary) ||
	    !file_field_number(status, "nonvoluntary_ctxt_switches", &involuntary))
		return false;

	const char *state = file_field(status, "State");

	*switches = voluntary + involuntary;
	return state && (*state == 'S' || *state == 'D' || *state == 'T');
}

/* The line is "running", or a call's number, its arguments if any, and the two registers. */
int sleeper_registers(pid_t pid, pid_t tid, struct registers *registers)
{
	char line[256];
	ssize_t length = file_read(line, sizeof(line), "/proc/%d/task/%d/syscall", pid, tid);

	if (length < 0)
		return (int)length;

	const char *pc = memrchr(line, ' ', length);
	const char *sp = pc ? memrchr(line, ' ', pc - line) : NULL;

	if (!sp)
		return -EAGAIN;
	*registers = (struct registers){ 0 };
	registers_set(registers, REGISTER_SP, strtoull(sp, NULL, 16));
	registers_set(registers, REGISTER_PC, strtoull(pc, NULL, 16));

	/* vfork() keeps its return address there, since the child runs on its stack. */
	const char *argument = strchr(line, ' ');
	if (argument != sp)
		registers_set(registers, REGISTER_FIRST_ARGUMENT, strtoull(argument, NULL, 16));
	return 0;
}

void sleeper_explain_refusal(pid_t pid, struct error *why)
{
	long scope = 0;

	file_read_number(&scope, "/proc/sys/kernel/yama/ptrace_scope");
	if (scope == 0) {
		error_set(why, EPERM, "reading the stacks of process %d is not permitted", pid);
		error_remedy(why, "run as root");
		privilege_advise(why, CAP_SYS_PTRACE);
		return;
	}
	error_set(why, EPERM,
		  "kernel.yama.ptrace_scope is %ld, which hides the stacks of process %d", scope,
		  pid);
	if (scope <= YAMA_ADMIN_ONLY) {
		error_remedy(why, "run as root, or: sudo sysctl kernel.yama.ptrace_scope=0");
		privilege_advise(why, CAP_SYS_PTRACE);
	}
}

/* Lines are like "[<0>] do_nanosleep+0x69/0x170". */
static void list_names(char *lines, char *calls)
{
	for (char *line; (line = strsep(&lines, "\n"));) {
		const char *space = strchr(line, ' ');
		const char *end = space ? strchr(space, '+') : NULL;

		if (end && strlen(calls) + (end - space) < SLEEPER_KERNEL_CALLS_BYTES)
			strncat(calls, space, end - space);
	}
}

void sleeper_kernel_calls(pid_t pid, pid_t tid, char calls[SLEEPER_KERNEL_CALLS_BYTES])
{
	char lines[4096];
	char name[256];

	calls[0] = '\0';
	if (file_read(lines, sizeof(lines), "/proc/%d/task/%d/stack", pid, tid) > 0)
		list_names(lines, calls);
	else if (file_read(name, sizeof(name), "/proc/%d/task/%d/wchan", pid, tid) > 0 &&
		 strcmp(name, "0") != 0)
		snprintf(calls, SLEEPER_KERNEL_CALLS_BYTES, " %s", name);
}
