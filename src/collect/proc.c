#include "collect/proc.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/openat2.h>
#include <sched.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"

#define KERNEL_THREAD_FLAG 0x00200000 /* PF_KTHREAD */
#define COMMAND_MAX_BYTES 16384
#define DOT_ENTRIES 2
#define FEW_THREADS 16

/* Numbered as in proc(5). */
enum stat_field {
	STAT_PARENT = 4,
	STAT_FLAGS = 9,
	STAT_USER_TIME = 14,
	STAT_SYSTEM_TIME = 15,
	STAT_CHILDREN_SYSTEM_TIME = 17,
	STAT_THREADS = 20,
	STAT_START_TIME = 22,
	STAT_PROCESSOR = 39,
};

int proc_stat(pid_t pid, pid_t tid, struct proc_stat *stat)
{
	char text[1024];
	uint64_t fields[STAT_PROCESSOR + 1];
	uint64_t ns_per_tick = NS_PER_S / sysconf(_SC_CLK_TCK);
	ssize_t length = tid ? file_read(text, sizeof(text), "/proc/%d/task/%d/stat", pid, tid)
			     : file_read(text, sizeof(text), "/proc/%d/stat", pid);

	if (length < 0)
		return (int)length;

	/* The name may itself hold brackets and spaces. */
	char *name = strchr(text, '(');
	char *next = strrchr(text, ')');
	if (!name || !next || next < name || strlen(next) < sizeof(") R"))
		return -ESRCH;
	*stat = (struct proc_stat){ .state = next[2] };
	snprintf(stat->name, sizeof(stat->name), "%.*s", (int)(next - name - 1), name + 1);
	next += strlen(") R");
	for (int field = STAT_PARENT; field <= STAT_PROCESSOR; field++)
		fields[field] = strtoull(next, &next, 10);

	stat->parent = (pid_t)fields[STAT_PARENT];
	stat->cpu = (int)fields[STAT_PROCESSOR];
	stat->threads = (int)fields[STAT_THREADS];
	stat->kernel_thread = fields[STAT_FLAGS] & KERNEL_THREAD_FLAG;
	stat->start_ns = fields[STAT_START_TIME] * ns_per_tick;
	stat->system_ns = fields[STAT_SYSTEM_TIME] * ns_per_tick;
	for (int field = STAT_USER_TIME; field <= STAT_CHILDREN_SYSTEM_TIME; field++)
		stat->cpu_ns += fields[field] * ns_per_tick;
	return 0;
}

bool proc_times(pid_t pid, pid_t tid, struct proc_times *times)
{
	char text[128], *rest;

	if (file_read(text, sizeof(text), "/proc/%d/task/%d/schedstat", pid, tid) <= 0)
		return false;
	times->running_ns = strtoull(text, &rest, 10);
	times->runnable_ns = strtoull(rest, &rest, 10);
	times->turns = strtoull(rest, NULL, 10);
	return true;
}

static void list_ids(const char *path, long first, pid_list *ids)
{
	DIR *folder = opendir(path);

	ids->count = 0;
	if (!folder)
		return;
	if (first)
		seekdir(folder, DOT_ENTRIES + first);
	for (const struct dirent *entry; (entry = readdir(folder));) {
		pid_t id = (pid_t)strtol(entry->d_name, NULL, 10);

		if (id > 0)
			*array_push(ids) = id;
	}
	closedir(folder);
}

void proc_processes(pid_list *pids)
{
	list_ids("/proc", 0, pids);
}

static void list_threads(pid_t pid, size_t first, pid_list *tids)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/task", pid);
	list_ids(path, (long)first, tids);
}

void proc_threads(pid_t pid, pid_list *tids)
{
	list_threads(pid, 0, tids);
}

/* Threads are listed by age. If the youngest is in its place and last, none has come or gone. */
void proc_update_threads(pid_t pid, pid_list *tids)
{
	pid_list rest = { 0 };

	if (tids->count > FEW_THREADS)
		list_threads(pid, tids->count - 1, &rest);
	if (rest.count != 1 || rest.items[0] != tids->items[tids->count - 1])
		proc_threads(pid, tids);
	array_free(&rest);
}

static bool is_alive(pid_t pid, pid_t tid)
{
	struct proc_stat stat;

	return proc_stat(pid, tid, &stat) == 0 && !strchr("ZX", stat.state);
}

pid_t proc_live_thread(pid_t pid)
{
	pid_list tids = { 0 };
	pid_t live = 0;

	if (is_alive(pid, pid))
		return pid;
	proc_threads(pid, &tids);
	for (size_t i = 0; i < tids.count && !live; i++)
		live = is_alive(pid, tids.items[i]) ? tids.items[i] : 0;
	array_free(&tids);
	return live;
}

/* The folder's own is listed in place of descriptor 0. */
size_t proc_own_descriptors(void)
{
	pid_list fds = { 0 };

	list_ids("/proc/self/fd", 0, &fds);
	free(fds.items);
	return fds.count;
}

int proc_allowed_cpus(pid_t tid)
{
	cpu_set_t allowed;

	return sched_getaffinity(tid, sizeof(allowed), &allowed) == 0 ? CPU_COUNT(&allowed) : 0;
}

char *proc_command(pid_t pid)
{
	char text[COMMAND_MAX_BYTES];
	ssize_t length = file_read(text, sizeof(text), "/proc/%d/cmdline", proc_live_thread(pid));
	ARRAY(char *) words = { 0 };

	/* A program that rewrites its title pads it with zeros. */
	while (length > 0 && !text[length - 1])
		length--;
	for (ssize_t start = 0; start < length; start += (ssize_t)strlen(text + start) + 1)
		*array_push(&words) = text + start;
	*array_push(&words) = NULL;

	char *command = text_shell_words(words.items);
	array_free(&words);
	return command;
}

char *proc_executable(pid_t pid)
{
	char link[32], path[PATH_MAX];

	snprintf(link, sizeof(link), "/proc/%d/exe", pid);

	ssize_t length = readlink(link, path, sizeof(path));

	return alloc_printf("%.*s", length < 0 ? 0 : (int)length, path);
}

uint64_t proc_page_table_kib(pid_t tid)
{
	char status[4096];
	uint64_t kib = 0;

	file_read(status, sizeof(status), "/proc/%d/status", tid);
	file_field_number(status, "VmPTE", &kib);
	return kib;
}

bool proc_is_running(pid_t tid)
{
	struct proc_stat stat;

	return proc_stat(tid, tid, &stat) == 0 && stat.state == 'R';
}

/* In a container /var/run is a link to /run, which must not lead back out to the host's. */
int proc_open_path(pid_t pid, const char *path)
{
	const bool absolute = path[0] == '/';
	struct open_how how = { .flags = O_PATH | O_CLOEXEC,
				.resolve = absolute ? RESOLVE_IN_ROOT : 0 };
	char name[32];

	snprintf(name, sizeof(name), "/proc/%d/%s", pid, absolute ? "root" : "cwd");

	int folder = open(name, O_PATH | O_CLOEXEC);

	if (folder < 0)
		return -errno;

	int handle = (int)syscall(SYS_openat2, folder, path, &how, sizeof(how));

	if (handle < 0 && (errno == ENOSYS || errno == EPERM))
		handle = openat(folder, path + absolute, O_PATH | O_CLOEXEC);
	if (handle < 0)
		handle = -errno;
	close(folder);
	return handle;
}

bool proc_holds(pid_t pid, bool (*test)(void *context, const char *link, const struct stat *status),
		void *context)
{
	char path[32], link[PATH_MAX];
	struct stat status;
	bool holds = false;

	snprintf(path, sizeof(path), "/proc/%d/fd", pid);

	DIR *folder = opendir(path);

	if (!folder)
		return false;
	for (const struct dirent *entry; !holds && (entry = readdir(folder));) {
		ssize_t length = readlinkat(dirfd(folder), entry->d_name, link, sizeof(link) - 1);

		if (length < 0 || fstatat(dirfd(folder), entry->d_name, &status, 0) < 0)
			continue;
		link[length] = '\0';
		holds = test(context, link, &status);
	}
	closedir(folder);
	return holds;
}
