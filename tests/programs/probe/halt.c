/*
 * Preloaded into whystall, stops it or its guardian just before a chosen step. HALT_FILE names a
 * file with a countdown for each kind of step, which may be set at any time; see bench/harm.
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MOST_ARGUMENTS 6

enum step {
	PTRACE,
	WRITE,
	WATCHPOINT,
	STEPS
};

static int64_t *countdowns;
static long (*real_ptrace)(int request, pid_t tid, void *address, void *data);
static typeof(pwrite64) *real_pwrite64;
static typeof(syscall) *real_syscall;

__attribute__((constructor)) static void set_up(void)
{
	int fd = open(getenv("HALT_FILE") ?: "", O_RDWR);

	countdowns =
		mmap(NULL, STEPS * sizeof(*countdowns), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	close(fd);
	real_ptrace = dlsym(RTLD_NEXT, "ptrace");
	real_pwrite64 = dlsym(RTLD_NEXT, "pwrite64");
	real_syscall = dlsym(RTLD_NEXT, "syscall");
}

static void take(enum step step)
{
	if (__atomic_sub_fetch(&countdowns[step], 1, __ATOMIC_SEQ_CST) == 0)
		raise(SIGSTOP);
}

long ptrace(int request, pid_t tid, void *address, void *data);

long ptrace(int request, pid_t tid, void *address, void *data)
{
	take(PTRACE);
	return real_ptrace(request, tid, address, data);
}

ssize_t pwrite64(int fd, const void *buf, size_t n, off64_t offset)
{
	take(WRITE);
	return real_pwrite64(fd, buf, n, offset);
}

long syscall(long sysno, ...)
{
	void *arguments[MOST_ARGUMENTS];
	va_list list;

	va_start(list, sysno);
	for (int i = 0; i < MOST_ARGUMENTS; i++)
		arguments[i] = va_arg(list, void *);
	va_end(list);
	if (sysno == SYS_perf_event_open &&
	    ((struct perf_event_attr *)arguments[0])->type == PERF_TYPE_BREAKPOINT)
		take(WATCHPOINT);
	return real_syscall(sysno, arguments[0], arguments[1], arguments[2], arguments[3],
			    arguments[4], arguments[5]);
}
