/* The functions of libc that the library stands in for. */
#include <dlfcn.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "../preload.h"
#include "replay.h"

#define REAL(function) ((typeof(function) *)dlsym(RTLD_NEXT, #function))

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
	replay.is_throttled = *text;
}

/* On a CPU that is not really there, an event that says nothing stands in. */
long on_perf_event_open(const struct perf_event_attr *attr, pid_t pid, int cpu, int group_fd,
			unsigned long flags)
{
	long fd = real_perf_event_open(attr, pid, cpu, group_fd, flags);

	if (fd < 0 && cpu > 0) {
		struct perf_event_attr silent = *attr;

		silent.type = PERF_TYPE_SOFTWARE;
		silent.config = PERF_COUNT_SW_DUMMY;
		silent.mmap = silent.mmap2 = silent.comm = silent.task = silent.ksymbol = 0;
		fd = real_perf_event_open(&silent, pid, 0, group_fd, flags);
	}
	if (pid == 0 && cpu >= 0 && attr->watermark)
		owner_fd = (int)fd;
	return fd;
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
