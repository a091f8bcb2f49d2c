#include "collect/perf/sites.h"

#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

#define MIN_SAMPLES_IN_RING 8
#define WAKEUPS_PER_RING 3

size_t perf_sites_stack_limit(size_t ring_bytes)
{
	return ring_bytes / MIN_SAMPLES_IN_RING;
}

void perf_sites_set_watermark(struct perf_event_attr *attr, size_t ring_bytes)
{
	attr->watermark = 1;
	attr->wakeup_watermark = ring_bytes / WAKEUPS_PER_RING;
}

void perf_sites_fit(struct perf_event_attr *attr, pid_t tid, int cpu, size_t ring_bytes)
{
	attr->inherit = tid != PERF_ANY_THREAD && cpu != PERF_ANY_CPU;
	attr->sample_stack_user = MIN(attr->sample_stack_user, perf_sites_stack_limit(ring_bytes));
	perf_sites_set_watermark(attr, ring_bytes);
}

static void close_gears(const struct perf_site *site, size_t count)
{
	for (size_t gear = 0; gear < count; gear++)
		close(site->fds[gear]);
}

int perf_sites_add(struct perf_sites *sites, pid_t tid, int cpu, size_t ring_bytes,
		   struct error *err)
{
	struct perf_site site = { .tid = tid, .cpu = cpu, .ring_bytes = ring_bytes };

	for (size_t gear = 0; gear < sites->gears.count; gear++) {
		struct perf_event_attr attr = sites->gears.attrs[gear];
		bool in_use = gear == sites->gear;

		attr.disabled = !in_use || sites->start_at_exec;
		attr.enable_on_exec = in_use && sites->start_at_exec;
		perf_sites_fit(&attr, tid, cpu, ring_bytes);

		site.fds[gear] = perf_event_open(&attr, tid, cpu, err);
		/* The limit has fallen since the rate was chosen. Samples carry their periods. */
		if (site.fds[gear] == -ERANGE) {
			attr.sample_freq = perf_highest_rate();
			site.fds[gear] = perf_event_open(&attr, tid, cpu, err);
		}
		if (site.fds[gear] < 0) {
			close_gears(&site, gear);
			return site.fds[gear];
		}
	}
	*array_push(&sites->list) = site;
	return 0;
}

int perf_sites_connect(const struct perf_sites *sites, const struct perf_site *site, int ring_fd,
		       struct error *err)
{
	for (size_t gear = 0; gear < sites->gears.count; gear++) {
		if (ioctl(site->fds[gear], PERF_EVENT_IOC_SET_OUTPUT, ring_fd) < 0)
			return error_errno(err, "cannot connect a perf event to its buffer");
	}
	return 0;
}

void perf_sites_remove(struct perf_sites *sites, struct perf_site *site)
{
	close_gears(site, sites->gears.count);
	*site = sites->list.items[--sites->list.count];
}

void perf_sites_shift(struct perf_sites *sites, size_t gear)
{
	/* The gears overlap for a moment, so a fork or a mapping is never missed. */
	array_each(site, &sites->list) {
		ioctl(site->fds[gear], PERF_EVENT_IOC_ENABLE, 0);
		for (size_t other = 0; other < sites->gears.count; other++) {
			if (other != gear)
				ioctl(site->fds[other], PERF_EVENT_IOC_DISABLE, 0);
		}
	}
	sites->gear = gear;
}

void perf_sites_disable(const struct perf_sites *sites)
{
	array_each(site, &sites->list)
		ioctl(site->fds[sites->gear], PERF_EVENT_IOC_DISABLE, 0);
}

uint64_t perf_sites_lost(const struct perf_sites *sites)
{
	uint64_t lost = 0;

	array_each(site, &sites->list) {
		for (size_t gear = 0; gear < sites->gears.count; gear++)
			lost += perf_event_lost(site->fds[gear]);
	}
	return lost;
}

void perf_sites_close(struct perf_sites *sites)
{
	array_each(site, &sites->list)
		close_gears(site, sites->gears.count);
	array_free(&sites->list);
}
