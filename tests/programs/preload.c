#include "preload.h"

#include <dlfcn.h>
#include <stdarg.h>
#include <sys/syscall.h>
#include <unistd.h>

#define SYSCALL_ARGUMENTS 6

/* Other libraries' constructors may call us before one of ours could have run. */
static typeof(syscall) *real_syscall(void)
{
	static typeof(syscall) *found;

	if (!found)
		found = dlsym(RTLD_NEXT, "syscall");
	return found;
}

long real_perf_event_open(const struct perf_event_attr *attr, pid_t pid, int cpu, int group_fd,
			  unsigned long flags)
{
	return real_syscall()(SYS_perf_event_open, attr, pid, cpu, group_fd, flags);
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's are reserved */
EXPORTED long syscall(long number, ...)
{
	long args[SYSCALL_ARGUMENTS];
	va_list list;

	va_start(list, number);
	for (int i = 0; i < SYSCALL_ARGUMENTS; i++)
		args[i] = va_arg(list, long);
	va_end(list);
	if (number != SYS_perf_event_open)
		return real_syscall()(number, args[0], args[1], args[2], args[3], args[4], args[5]);
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	return on_perf_event_open((const void *)args[0], (pid_t)args[1], (int)args[2], (int)args[3],
				  args[4]);
}
