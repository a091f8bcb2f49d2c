/*
 * A cgroup's CPU quota. The cgroup says for how long it was throttled, and each thread for how long
 * it waited to run. The quota is blamed only for as much as both agree on.
 */

#include "analyze/quotas.h"
#include "base/clock.h"
#include "base/text.h"
#include "verdict/rules.h"

static double held_pct(const struct cpu_quota *quota, const struct thread *thread)
{
	return thread ? share_pct(quota_held_ns(quota, thread), thread->time.watched_ns) : NAN;
}

static bool explains_wait(const struct cpu_quota *quota, const struct thread *thread)
{
	return held_pct(quota, thread) >= THROTTLED_PCT &&
	       percent(quota_held_ns(quota, thread), thread->time.runnable_ns) >=
		       THROTTLED_SHARE_OF_WAIT_PCT;
}

bool quota_holds_back(const struct report *report, const struct thread *thread)
{
	if (report->quotas)
		table_each(struct cpu_quota, quota, &report->quotas->by_cgroup)
			if (explains_wait(quota, thread))
				return true;
	return false;
}

static bool loses_packets(const struct report *report, const struct thread *thread)
{
	if (!thread->poller)
		return false;
	array_each(port, &report->dpdk.ports)
		array_each(queue, &thread->poller->queues)
			if ((*port)->counts.stats.rx_missed && (*port)->port == (*queue)->id.port &&
			    (*port)->pid == (*queue)->owner)
				return true;
	return false;
}

static const char *advise(struct verdict *verdict, const struct cpu_quota *quota)
{
	bool is_v1 = quota->cgroup_version == 1;
	const char *file =
		say(verdict, "%s/%s", quota->cgroup, is_v1 ? "cpu.cfs_quota_us" : "cpu.max");
	char *quoted = text_shell_words((char *const[]){ (char *)file, NULL });
	const char *need = "";

	if (quota->busy_threads > quota_cpus(quota))
		need = say(verdict, " past the %u CPU%s that its busy threads want",
			   quota->busy_threads, quota->busy_threads > 1 ? "s" : "");

	const char *advice = say(verdict,
				 "Raise the quota%s, or remove it: --cpus in Docker, limits.cpu in "
				 "Kubernetes, CPUQuota in systemd, or 'echo %s > %s'.",
				 need, is_v1 ? "-1" : "max", quoted);

	free(quoted);
	return advice;
}

static const struct cpu_quota *worst_quota(const struct report *report)
{
	const struct cpu_quota *worst = NULL;

	table_each(struct cpu_quota, quota, &report->quotas->by_cgroup)
		if (held_pct(quota, quota->thread) >= THROTTLED_PCT &&
		    (!worst || quota->throttled_ns > worst->throttled_ns))
			worst = quota;
	return worst;
}

void rule_cpu_quota(struct verdict *verdict, const struct report *report)
{
	const struct cpu_quota *quota = report->quotas ? worst_quota(report) : NULL;

	if (!quota)
		return;

	const struct thread *thread = quota->thread;
	double pct = held_pct(quota, thread);
	bool limits = explains_wait(quota, thread) &&
		      (pct >= THROTTLED_LIMITED_PCT || loses_packets(report, thread));
	struct finding *finding = finding_add(
		verdict, (struct finding){
				 .id = "cpu-quota",
				 .severity = limits ? SEVERITY_CRITICAL : SEVERITY_WARNING,
				 .confidence = CONFIDENCE_OBSERVED,
				 .limit = limits ? LIMIT_QUOTA : LIMIT_UNDECIDED,
			 });

	finding->summary = say(
		verdict,
		"A CPU quota %s: cgroup %s may run for %s in every %s, and used that up in %s of "
		"them, which kept thread %s off the CPU for %s of the time.",
		limits ? "is the limit" : "runs out at times", quota->cgroup,
		units_time((double)quota->quota_us * NS_PER_US).text,
		units_time((double)quota->period_us * NS_PER_US).text,
		units_percent(quota_throttled_pct(quota)).text, say_thread(verdict, thread),
		units_percent(pct).text);
	finding->advice = advise(verdict, quota);
	finding_evidence(finding, "quota", quota_cpus(quota), "CPUs");
	finding_evidence(finding, "periods throttled", quota_throttled_pct(quota), "%");
	finding_evidence(finding, "throttled", quota->throttled_ns, "ns");
	finding_evidence(finding, "runnable", thread_runnable_pct(thread, &thread->time), "%");
}
