#include "collect/pmu/group.h"

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "collect/perf/event.h"

#define READ_FORMAT \
	(PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)

/* Members follow their leader: they count whenever it does. */
static int open_member(struct counter_group *group, struct perf_event_attr attr, pid_t tid, int cpu,
		       struct error *err)
{
	bool leads = group->count == 0;

	attr.size = sizeof(attr);
	attr.read_format = READ_FORMAT;
	attr.disabled = leads;

	int fd = perf_event_open_in_group(&attr, tid, cpu, leads ? -1 : group->fds[0], err);

	if (fd < 0)
		return fd;
	group->fds[group->count++] = fd;
	return 0;
}

int counter_group_open(struct counter_group *group, const struct perf_event_attr *attrs,
		       size_t count, pid_t tid, int cpu, struct error *err)
{
	int rc = 0;

	*group = (struct counter_group){ 0 };
	if (count == 0 || count > GROUP_MAX_EVENTS)
		return error_set(err, EINVAL, "a group holds 1 to %d events, not %zu",
				 GROUP_MAX_EVENTS, count);
	for (size_t i = 0; i < count && rc == 0; i++)
		rc = open_member(group, attrs[i], tid, cpu, err);
	if (rc == 0 && !attrs[0].enable_on_exec &&
	    ioctl(group->fds[0], PERF_EVENT_IOC_ENABLE, 0) < 0)
		rc = error_errno(err, "cannot start a counter");
	if (rc < 0)
		counter_group_close(group);
	return rc;
}

void counter_group_pause(const struct counter_group *group)
{
	ioctl(group->fds[0], PERF_EVENT_IOC_DISABLE, 0);
}

void counter_group_resume(const struct counter_group *group)
{
	ioctl(group->fds[0], PERF_EVENT_IOC_ENABLE, 0);
}

/* A total that takes in other threads' can dip while one of them exits. */
static uint64_t advance(uint64_t *last, uint64_t now)
{
	uint64_t growth = now > *last ? now - *last : 0;

	*last += growth;
	return growth;
}

int counter_group_read(struct counter_group *group, struct group_reading *accrued)
{
	struct {
		uint64_t count;
		struct group_reading reading;
	} now;
	size_t size = offsetof(typeof(now), reading.values) + group->count * sizeof(uint64_t);

	*accrued = (struct group_reading){ 0 };
	if (!group->count)
		return -EBADF;

	ssize_t got = read(group->fds[0], &now, size);

	if (got < 0)
		return -errno;
	/* A pinned group that lost its place reads as the end of a file. */
	if ((size_t)got != size)
		return -ENODATA;
	accrued->enabled_ns = advance(&group->last.enabled_ns, now.reading.enabled_ns);
	accrued->running_ns = advance(&group->last.running_ns, now.reading.running_ns);
	for (size_t i = 0; i < group->count; i++)
		accrued->values[i] = advance(&group->last.values[i], now.reading.values[i]);
	return 0;
}

void counter_group_close(struct counter_group *group)
{
	while (group->count)
		close(group->fds[--group->count]);
}
