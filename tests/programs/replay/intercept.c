/* The functions of libc that the library stands in for. */
#include <dlfcn.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "replay.h"

#define EXPORTED __attribute__((visibility("default")))
#define REAL(function) ((typeof(function) *)dlsym(RTLD_NEXT, #function))
#define SYSCALL_ARGUMENTS 6

static struct replay replay;
static int ring_count;
static int owner_fd = -1; /* of the ring that is about to be mapped and waited for */

__attribute__((constructor)) static void start(void)
{
	char *text = getenv("REPLAY");

	if (!text)
		abort();
	replay.cpus = (int)strtol(text, &text, 10);
	replay.captured = strtoul(text, &text, 10);
	replay.per_s = strtod(text, &text);
	replay.seconds = strtod(text, &text);
}

/* On a CPU that is not really there, an event that says nothing stands in. */
static long open_event(struct perf_event_attr attr, long pid, int cpu, long leader, long flags)
{
	long fd = REAL(syscall)(SYS_perf_event_open, &attr, pid, cpu, leader, flags);

	if (fd < 0 && cpu > 0) {
		attr.type = PERF_TYPE_SOFTWARE;
		attr.config = PERF_COUNT_SW_DUMMY;
		attr.mmap = attr.mmap2 = attr.comm = attr.task = attr.ksymbol = 0;
		fd = REAL(syscall)(SYS_perf_event_open, &attr, pid, 0, leader, flags);
	}
	if ((pid_t)pid == 0 && cpu >= 0 && attr.watermark)
		owner_fd = (int)fd;
	return fd;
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
		return REAL(syscall)(number, args[0], args[1], args[2], args[3], args[4], args[5]);
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	return open_event(*(struct perf_event_attr *)args[0], args[1], (int)args[2], args[3],
			  args[4]);
}

EXPORTED void *mmap64(void *addr, size_t len, int prot, int flags, int fd, off64_t offset)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	void *real =
		(void *)syscall(SYS_mmap, addr, len, (long)prot, (long)flags, (long)fd, offset);

	if (real == MAP_FAILED || fd < 0 || fd != owner_fd)
		return real;
	replay.rings[ring_count] = (struct ring){
		.page = mmap64(NULL, len, prot, MAP_SHARED | MAP_ANONYMOUS | MAP_POPULATE, -1, 0),
		.bytes = len - getpagesize(),
		.real_fd = dup(fd),
		.bell_fd = eventfd(0, 0),
	};
	return replay.rings[ring_count].page;
}

EXPORTED int epoll_ctl(int epfd, int op, int fd, struct epoll_event *event)
{
	if (fd != owner_fd)
		return REAL(epoll_ctl)(epfd, op, fd, event);

	int result = REAL(epoll_ctl)(epfd, op, replay.rings[ring_count++].bell_fd, event);

	owner_fd = -1;
	if (ring_count == replay.cpus && fork() == 0)
		play_kernel(&replay);
	return result;
}
