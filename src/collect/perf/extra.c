#include "collect/perf/extra.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

static void close_from(struct perf_extra *extra, size_t first)
{
	while (extra->fds.count > first)
		close(extra->fds.items[--extra->fds.count]);
}

static int open_at(struct perf_extra *extra, const struct perf_place *place, bool at_exec,
		   struct error *err)
{
	size_t first = extra->fds.count;

	for (size_t i = 0; i < extra->count; i++) {
		struct perf_event_attr attr = extra->attrs[i];

		attr.disabled = i == 0;
		attr.enable_on_exec = i == 0 && at_exec;
		perf_sites_fit(&attr, place->tid, place->cpu, place->ring_bytes);

		int fd = perf_event_open_in_group(&attr, place->tid, place->cpu,
						  i ? extra->fds.items[first] : -1, err);
		if (fd < 0)
			return fd;
		*array_push(&extra->fds) = fd;
		if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, place->ring_fd) < 0)
			return error_errno(err, "cannot connect a perf event to its buffer");
	}
	return 0;
}

static bool can_count_on(const struct perf_extra *extra, int cpu)
{
	return cpu == PERF_ANY_CPU || !CPU_COUNT(&extra->cpus) || CPU_ISSET(cpu, &extra->cpus);
}

int perf_extra_open(struct perf_extra *extra, struct perf_watch *watch, bool at_exec,
		    struct error *err)
{
	perf_places places = { 0 };
	int result = error_set(err, ESRCH, "no thread of the target can be watched");

	perf_watch_places(watch, &places);
	array_each(place, &places) {
		size_t first = extra->fds.count;

		if (!can_count_on(extra, place->cpu))
			continue;
		result = open_at(extra, place, at_exec, err);
		if (result < 0)
			close_from(extra, first);
		/* A thread may be gone by now, or not ours to watch. */
		if (result < 0 && result != -ESRCH && result != -EACCES) {
			perf_extra_close(extra);
			break;
		}
	}
	array_free(&places);
	return extra->fds.count ? 0 : result;
}

void perf_extra_enable(const struct perf_extra *extra, bool enabled)
{
	for (size_t i = 0; i < extra->fds.count; i += extra->count)
		ioctl(extra->fds.items[i], enabled ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE,
		      0);
}

void perf_extra_close(struct perf_extra *extra)
{
	close_from(extra, 0);
	array_free(&extra->fds);
}
