/*
 * Preloaded into whystall, stops it or its guardian just before a chosen step. HALT_FILE names a
 * file with a countdown for each kind of step, which may be set at any time; see bench/harm.
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "../preload.h"

enum step {
	PTRACE,
	WRITE,
	WATCHPOINT,
	STEPS
};

static int64_t *countdowns;
static long (*real_ptrace)(int request, pid_t tid, void *address, void *data);
static typeof(pwrite64) *real_pwrite64;

__attribute__((constructor)) static void set_up(void)
{
	int fd = open(getenv("HALT_FILE") ?: "", O_RDWR);

	countdowns =
		mmap(NULL, STEPS * sizeof(*countdowns), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	close(fd);
	real_ptrace = dlsym(RTLD_NEXT, "ptrace");
	real_pwrite64 = dlsym(RTLD_NEXT, "pwrite64");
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

long on_perf_event_open(const struct perf_event_attr *attr, pid_t pid, int cpu, int group_fd,
			unsigned long flags)
{
	if (attr->type == PERF_TYPE_BREAKPOINT)
		take(WATCHPOINT);
	return real_perf_event_open(attr, pid, cpu, group_fd, flags);
}
