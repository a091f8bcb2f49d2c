/* What another profiler's samples say, where nothing tells how threads were scheduled. */
#include "verdict/rules.h"

/* Thread 0 is a CPU's idle task. */
static const struct thread *busiest_thread(const struct report *report)
{
	const struct thread *busiest = NULL;

	array_each(thread, &report->threads.active)
		if ((*thread)->tid &&
		    (!busiest || (*thread)->sampled.samples > busiest->sampled.samples))
			busiest = *thread;
	return busiest;
}

void rule_sampled_program(struct verdict *verdict, const struct report *report)
{
	const struct thread *thread = busiest_thread(report);

	if (verdict_is_decided(verdict) || report->run.target_kind != TARGET_IMPORT || !thread ||
	    report->run.duration_ns < LEAST_RUN_NS || !report->sampling.hz)
		return;

	double pct = fmin(100, percent(per_second(thread->sampled.samples, report->run.duration_ns),
				       report->sampling.hz));
	if (pct < FLAT_OUT_PCT)
		return;

	struct finding *finding =
		finding_add(verdict, (struct finding){ .id = "cpu-bound",
						       .severity = SEVERITY_WARNING,
						       .limit = LIMIT_CPU,
						       .place_kind = PLACE_THREAD,
						       .place = thread->tid });

	finding->summary = say(verdict,
			       "The CPU is the likely limit, unless the program polls: thread %s "
			       "runs for %s of the time.",
			       say_thread(verdict, thread), units_percent(pct).text);
	finding->advice = say(verdict, "Start with %s.",
			      say_hottest(verdict, thread) ?: "its hottest function");
	finding_evidence(finding, "busiest thread", pct, "%");
}
