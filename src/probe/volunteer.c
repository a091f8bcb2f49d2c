#include "probe/volunteer.h"

#include <dirent.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"

/* Best first. */
enum rank {
	RANK_SLEEPS,	     /* in a call that resumes as if nothing had happened */
	RANK_WAITS_FOR_DATA, /* likewise, unless it is on a socket with a timeout */
	RANK_IN_OTHER_CALL,  /* whose timeout would start again, or whose transfer end early */
	RANK_RUNS,
	RANK_BUSY, /* has run for much of its life, so it may poll even if it naps just now */
	RANK_UNFIT,
};

struct candidate {
	pid_t tid;
	enum rank rank;
	uint64_t cpu_ticks;
};

/* Fields of /proc/PID/stat, numbered as in proc(5). */
enum {
	STAT_STATE = 3,
	STAT_FLAGS = 9,
	STAT_UTIME = 14,
	STAT_STIME = 15,
	STAT_STARTTIME = 22
};

/* PF_IO_WORKER and PF_USER_WORKER: threads of io_uring and vhost, which never leave the kernel. */
#define KERNEL_WORKER_FLAGS (0x10 | 0x4000)

static enum rank rank_call(pid_t pid, pid_t tid)
{
	char text[32];
	char *end;

	file_read(text, sizeof(text), "/proc/%d/task/%d/syscall", pid, tid);
	long number = strtol(text, &end, 10);
	if (end == text || number < 0)
		return RANK_RUNS;
	switch (number) {
	case SYS_futex:
	case SYS_nanosleep:
	case SYS_clock_nanosleep:
	case SYS_restart_syscall:
	case SYS_poll:
	case SYS_ppoll:
	case SYS_select:
	case SYS_pselect6:
	case SYS_pause:
	case SYS_rt_sigsuspend:
	case SYS_wait4:
	case SYS_waitid:
		return RANK_SLEEPS;
	case SYS_read:
	case SYS_accept:
	case SYS_accept4:
	case SYS_recvmsg:
		return RANK_WAITS_FOR_DATA;
	default:
		return RANK_IN_OTHER_CALL;
	}
}

static struct candidate examine(pid_t pid, pid_t tid)
{
	struct candidate candidate = { .tid = tid, .rank = RANK_UNFIT };
	uint64_t fields[STAT_STARTTIME + 1];
	char text[1024];

	file_read(text, sizeof(text), "/proc/%d/task/%d/stat", pid, tid);
	char *cursor = strrchr(text, ')');
	if (!cursor || strlen(cursor) < strlen(") S"))
		return candidate;
	cursor += strlen(") ");
	char state = *cursor++;
	for (int field = STAT_STATE + 1; field <= STAT_STARTTIME; field++)
		fields[field] = strtoull(cursor, &cursor, 10);
	if (state == 'Z' || state == 'X' || fields[STAT_FLAGS] & KERNEL_WORKER_FLAGS)
		return candidate;

	uint64_t now_ticks = clock_read_ns(CLOCK_BOOTTIME) / (NS_PER_S / sysconf(_SC_CLK_TCK));
	candidate.cpu_ticks = fields[STAT_UTIME] + fields[STAT_STIME];
	if (candidate.cpu_ticks > (now_ticks - fields[STAT_STARTTIME]) / 4)
		candidate.rank = RANK_BUSY;
	else
		candidate.rank = state == 'R' || state == 'D' ? RANK_RUNS : rank_call(pid, tid);
	return candidate;
}

static bool is_better(struct candidate a, struct candidate b)
{
	return a.rank != b.rank ? a.rank < b.rank : a.cpu_ticks < b.cpu_ticks;
}

static bool is_ideal(struct candidate candidate)
{
	return candidate.rank == RANK_SLEEPS && candidate.cpu_ticks == 0;
}

pid_t volunteer_choose(pid_t pid)
{
	struct candidate best = { .rank = RANK_UNFIT };
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/task", pid);
	DIR *threads = opendir(path);
	if (!threads)
		return 0;
	for (struct dirent *entry; !is_ideal(best) && (entry = readdir(threads));) {
		pid_t tid = strtol(entry->d_name, NULL, 10);
		if (tid <= 0)
			continue;
		struct candidate candidate = examine(pid, tid);
		if (is_better(candidate, best))
			best = candidate;
	}
	closedir(threads);
	return best.tid;
}
