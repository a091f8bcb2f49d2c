/* The functions of libc that the library stands in for. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "scripted.h"

#define SHORTEST_PERIOD_NS 100000

struct event *events[MAX_FDS];
int fd_limit;

static ssize_t (*real_read)(int fd, void *buffer, size_t size);
static int (*real_ioctl)(int fd, unsigned long request, ...);
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pid_t owner;

/* Other libraries' constructors may call us before ours has run. */
static void find_libc(void)
{
	if (real_read)
		return;
	real_ioctl = dlsym(RTLD_NEXT, "ioctl");
	real_read = dlsym(RTLD_NEXT, "read");
}

static void renew_lock(void)
{
	pthread_mutex_init(&lock, NULL);
}

__attribute__((constructor)) static void start(void)
{
	find_libc();
	script_read(getenv("SCRIPTED_PMU"));
	unsetenv("SCRIPTED_PMU");
	unsetenv("LD_PRELOAD");
	owner = getpid();
	pthread_atfork(NULL, NULL, renew_lock);
}

static bool is_event(int fd)
{
	find_libc();
	return fd >= 0 && fd < MAX_FDS && __atomic_load_n(&events[fd], __ATOMIC_RELAXED);
}

/* Of two events that are each on one CPU. */
static bool is_one_pmu(const struct event *a, const struct event *b)
{
	return a->cpu == b->cpu || (a->pmu && a->pmu->kind == UNCORE) ||
	       (b->pmu && b->pmu->kind == UNCORE);
}

static bool leads_near(int fd, const struct event *place)
{
	return events[fd] && events[fd]->leader == events[fd] &&
	       (events[fd] == place->leader ||
		((place->cpu < 0 || events[fd]->cpu < 0 || is_one_pmu(events[fd], place)) &&
		 groups_meet(events[fd], place)));
}

/* Settles the counts of all groups that a change to this one can affect. */
static void before_change(const struct event *place)
{
	for (int fd = 0; fd < fd_limit; fd++)
		if (leads_near(fd, place))
			group_advance(events[fd]);
}

static void after_change(const struct event *place)
{
	for (int fd = 0; fd < fd_limit; fd++)
		if (leads_near(fd, place) && group_first_scripted(events[fd]))
			events[fd]->share = group_share(events[fd]);
}

static void stand_on_software(const struct event *event, struct perf_event_attr *attr)
{
	double per_s = event_rate(event, 0);

	attr->type = PERF_TYPE_SOFTWARE;
	attr->config = attr->sample_period && per_s ? PERF_COUNT_SW_CPU_CLOCK : PERF_COUNT_SW_DUMMY;
	attr->config1 = attr->config2 = 0;
	attr->precise_ip = 0;
	if (!attr->sample_period) {
		attr->read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	} else if (!attr->freq && per_s) {
		attr->sample_period = (uint64_t)(attr->sample_period / per_s * 1e9);
		if (attr->sample_period < SHORTEST_PERIOD_NS)
			attr->sample_period = SHORTEST_PERIOD_NS;
	}
}

static void make_silent(struct perf_event_attr *attr)
{
	attr->type = PERF_TYPE_SOFTWARE;
	attr->config = PERF_COUNT_SW_DUMMY;
	attr->config1 = attr->config2 = 0;
	attr->mmap = attr->mmap2 = attr->mmap_data = attr->comm = attr->task = 0;
	attr->context_switch = attr->ksymbol = attr->bpf_event = attr->build_id = 0;
}

static int open_underneath(const struct event *event, int group_fd, unsigned long flags)
{
	struct perf_event_attr attr = event->attr;
	bool is_absent_cpu = event->cpu >= 0 && !CPU_ISSET(event->cpu, &script.real_cpus);
	int cpu = is_absent_cpu ? first_cpu(&script.real_cpus) : event->cpu;

	if (event->pmu)
		stand_on_software(event, &attr);
	if (event->tid == -1 || is_absent_cpu)
		make_silent(&attr);
	if (event->tid == -1)
		attr.inherit = 0;
	if (event->tid == -1 || (event->pmu && !attr.sample_period))
		attr.exclude_kernel = 1;
	return (int)real_perf_event_open(&attr, event->tid == -1 ? owner : event->tid, cpu,
					 group_fd, flags & ~PERF_FLAG_PID_CGROUP);
}

static void log_open(const struct event *event, pid_t pid, int group_fd, int code)
{
	const struct perf_event_attr *a = &event->attr;
	int log = open(script.log_path, O_WRONLY | O_APPEND | O_CLOEXEC);

	dprintf(log,
		"{\"pmu\":\"%s\",\"type\":%u,\"config\":%llu,\"config1\":%llu,\"config2\":%llu,"
		"\"code\":%llu,\"pid\":%d,\"cpu\":%d,\"group_fd\":%d,\"fd\":%d,\"errno\":%d,"
		"\"sample_period\":%llu,\"freq\":%d,\"sample_type\":%llu,\"read_format\":%llu,"
		"\"precise_ip\":%d,\"disabled\":%d,\"inherit\":%d,\"pinned\":%d,"
		"\"enable_on_exec\":%d,\"exclude_user\":%d,\"exclude_kernel\":%d,"
		"\"exclude_hv\":%d,\"exclude_guest\":%d}\n",
		event->pmu ? event->pmu->name : "", a->type, a->config, a->config1, a->config2,
		(unsigned long long)event->config, pid, event->cpu, group_fd, event->fd, code,
		a->sample_period, a->freq, a->sample_type, a->read_format, a->precise_ip,
		a->disabled, a->inherit, a->pinned, a->enable_on_exec, a->exclude_user,
		a->exclude_kernel, a->exclude_hv, a->exclude_guest);
	syscall(SYS_close, log);
}

static void keep(const struct event *opened)
{
	struct event *event = malloc(sizeof(*event));

	if (!event || opened->fd >= MAX_FDS)
		abort();
	before_change(opened);
	*event = *opened;
	event->seen_s = now_s();
	if (opened->leader == opened) {
		event->leader = event;
	} else {
		struct event *last = event->leader;

		while (last->next_member)
			last = last->next_member;
		last->next_member = event;
	}
	events[event->fd] = event;
	if (event->fd >= fd_limit)
		fd_limit = event->fd + 1;
	after_change(event);
	samples_note(event);
}

long on_perf_event_open(const struct perf_event_attr *attr, pid_t pid, int cpu, int group_fd,
			unsigned long flags)
{
	struct event event = { .fd = -1, .cpu = cpu, .tid = pid ?: gettid() };
	size_t size = attr->size ?: PERF_ATTR_SIZE_VER0;

	memcpy(&event.attr, attr, size < sizeof(*attr) ? size : sizeof(*attr));
	event.attr.size = sizeof(*attr);
	event.enabled = !attr->disabled || attr->enable_on_exec;
	if (flags & PERF_FLAG_PID_CGROUP)
		event.tid = -1;
	pthread_mutex_lock(&lock);
	event.leader = is_event(group_fd) ? events[group_fd] : &event;

	int code = event_admit(&event);

	if (!code) {
		event.fd = open_underneath(&event, group_fd, flags);
		code = event.fd < 0 ? errno : 0;
	}
	if (!code)
		keep(&event);
	log_open(&event, pid, group_fd, code);
	pthread_mutex_unlock(&lock);
	errno = code;
	return event.fd;
}

EXPORTED ssize_t read(int fd, void *buf, size_t nbytes)
{
	if (!is_event(fd))
		return real_read(fd, buf, nbytes);
	pthread_mutex_lock(&lock);

	ssize_t result = event_read(events[fd], buf, nbytes);

	pthread_mutex_unlock(&lock);
	return result;
}

static void control(struct event *event, unsigned long request, bool whole_group)
{
	struct event *leader = event->leader, *member = leader;

	before_change(leader);
	do {
		if (member != event && !whole_group)
			continue;
		if (request == PERF_EVENT_IOC_RESET)
			member->count = 0;
		else
			member->enabled = request == PERF_EVENT_IOC_ENABLE;
	} while ((member = member->next_member));
	after_change(leader);
}

EXPORTED int ioctl(int fd, unsigned long request, ...)
{
	va_list list;

	va_start(list, request);

	unsigned long argument = va_arg(list, unsigned long);

	va_end(list);
	if (is_event(fd) && (request == PERF_EVENT_IOC_ENABLE || request == PERF_EVENT_IOC_RESET ||
			     request == PERF_EVENT_IOC_DISABLE)) {
		pthread_mutex_lock(&lock);
		control(events[fd], request, argument & PERF_IOC_FLAG_GROUP);
		pthread_mutex_unlock(&lock);
	}
	return real_ioctl(fd, request, argument);
}

/* The members of a leader that is closed go on as groups of one. */
static void leave_group(struct event *event)
{
	struct event *member = event->leader;

	if (member != event) {
		while (member->next_member != event)
			member = member->next_member;
		member->next_member = event->next_member;
		return;
	}
	while ((member = event->next_member)) {
		event->next_member = member->next_member;
		member->next_member = NULL;
		member->leader = member;
		member->seen_s = event->seen_s;
	}
}

EXPORTED int close(int fd)
{
	if (is_event(fd) && getpid() == owner) {
		pthread_mutex_lock(&lock);

		struct event *event = events[fd];

		before_change(event);
		leave_group(event);
		events[fd] = NULL;
		after_change(event);
		free(event);
		pthread_mutex_unlock(&lock);
	}
	return (int)syscall(SYS_close, fd);
}
