#include "analyze/quotas.h"

#include <sys/param.h>

#include "analyze/report.h"

static void take(struct report *report, const struct record *record)
{
	const struct throttling_record *more = &record->throttling;

	if (record->type != RECORD_THROTTLING)
		return;
	report->quotas = report->quotas ?: alloc_zeroed(1, sizeof(*report->quotas));

	struct cpu_quota *quota = table_get(&report->quotas->by_cgroup, more->cgroup,
					    strlen(more->cgroup) + 1, sizeof(*quota));

	quota->cgroup = quota->cgroup ?: arena_string(&report->strings, more->cgroup);
	quota->cgroup_version = more->cgroup_version;
	quota->quota_us = more->quota_us;
	quota->period_us = more->period_us;
	quota->periods += more->periods;
	quota->throttled_periods += more->throttled_periods;
	quota->throttled_ns += more->throttled_ns;
	for (size_t i = 0; i < more->pids.count; i++)
		table_get(&quota->pids, &more->pids.items[i], sizeof(uint64_t), 0);
}

static bool limits(const struct cpu_quota *quota, const struct thread *thread)
{
	return table_find(&quota->pids, &thread->pid, sizeof(thread->pid));
}

uint64_t quota_held_ns(const struct cpu_quota *quota, const struct thread *thread)
{
	return limits(quota, thread) ? MIN(thread->time.runnable_ns, quota->throttled_ns) : 0;
}

static void finish_quota(struct cpu_quota *quota, const struct threads *threads)
{
	array_each(each, &threads->active) {
		const struct thread *thread = *each;
		const struct thread_time *time = &thread->time;

		if (!limits(quota, thread) || !time->watched_ns)
			continue;
		quota->busy_threads +=
			2 * (time->running_ns + time->runnable_ns) > time->watched_ns;
		if (!quota->thread || time->runnable_ns > quota->thread->time.runnable_ns)
			quota->thread = thread;
	}
}

static void finish(struct report *report)
{
	if (report->quotas)
		table_each(struct cpu_quota, quota, &report->quotas->by_cgroup)
			finish_quota(quota, &report->threads);
}

static void release(struct report *report)
{
	if (!report->quotas)
		return;
	table_each(struct cpu_quota, quota, &report->quotas->by_cgroup)
		table_free(&quota->pids);
	table_free(&report->quotas->by_cgroup);
	free(report->quotas);
}

const struct analysis quotas_analysis = { .take = take, .finish = finish, .free = release };
