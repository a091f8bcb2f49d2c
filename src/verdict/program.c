/* Targets that do not poll: whether they compute, wait for a CPU, or wait for something else. */
#include <inttypes.h>
#include <sys/param.h>

#include "analyze/nics.h"
#include "verdict/rules.h"

struct cpu_demand {
	uint64_t watched_ns; /* of the thread that was watched longest */
	uint64_t running_ns;
	uint64_t working_running_ns;
	uint64_t working_runnable_ns;
	uint64_t brief_ns; /* run by threads and processes that came and went between ticks */
	uint64_t allowed_cpus;
};

static struct cpu_demand sum_demand(const struct report *report)
{
	struct cpu_demand demand = { 0 };

	array_each(thread, &report->threads.active) {
		const struct thread_time *time = &(*thread)->time;

		demand.watched_ns = MAX(demand.watched_ns, time->watched_ns);
		demand.running_ns += time->running_ns;
		demand.working_running_ns += time->working_running_ns;
		demand.working_runnable_ns += time->working_runnable_ns;
		demand.allowed_cpus = MAX(demand.allowed_cpus, (*thread)->allowed_cpus);
	}
	/* Among many threads a sleeper is read seldom, so its span can overhang a short range. */
	if (report->ticked_ns)
		demand.watched_ns = MIN(demand.watched_ns, report->ticked_ns);
	demand.brief_ns = report->program_running_ns - demand.running_ns;
	demand.running_ns = report->program_running_ns;
	return demand;
}

static double cpus_used(const struct cpu_demand *demand)
{
	return ratio(demand->running_ns, demand->watched_ns);
}

static const char *advice_to_tune(struct verdict *verdict, const struct report *report)
{
	const struct profile *profile = &report->profile;

	if (!report->sampling.event)
		return "Record with sampling, which was off or not permitted, to see which "
		       "functions take the time.";
	if (!profile->functions.count || report->sampling.covered_pct < PARTIAL_PROFILE_PCT)
		return "Get a fuller profile before tuning: too little of the CPU time was "
		       "sampled.";

	const struct function *hottest = profile->functions.items[0];
	return say(verdict,
		   "Start with %s, which takes %s of the CPU time; 'whystall report' shows its "
		   "callers.",
		   say_hot_function(verdict, hottest),
		   units_percent(profile_pct(profile, hottest->self)).text);
}

static void find_cpu_bound(struct verdict *verdict, const struct report *report,
			   const struct cpu_demand *demand, double wanted_pct)
{
	const struct thread *busiest = report->threads.active.items[0];
	double busiest_pct = share_pct(busiest->time.running_ns, demand->watched_ns);
	double blocked_pct = thread_blocked_pct(&busiest->time);
	struct finding *finding = finding_add(
		verdict,
		(struct finding){
			.id = "cpu-bound",
			.severity = SEVERITY_WARNING,
			.confidence = wanted_pct >= FLAT_OUT_PCT ? CONFIDENCE_OBSERVED
								 : CONFIDENCE_INFERRED,
			.limit = LIMIT_CPU,
			.place_kind = busiest_pct >= BUSY_THREAD_PCT ? PLACE_THREAD : PLACE_ALL,
			.place = busiest->tid,
		});

	if (busiest_pct >= BUSY_THREAD_PCT)
		finding->summary = say(
			verdict, "The CPU is the limit: thread %s is running for %s of the time.",
			say_thread(verdict, busiest), units_percent(busiest_pct).text);
	else
		finding->summary = say(verdict,
				       "The CPU is the limit: the program's threads and children "
				       "keep %.1f CPUs busy between them.",
				       cpus_used(demand));
	finding->advice = advice_to_tune(verdict, report);
	if (busiest_pct >= BUSY_THREAD_PCT && blocked_pct >= NOTABLE_CPU_PCT) {
		finding->summary = say(verdict, "%s It is also blocked for %s.", finding->summary,
				       units_percent(blocked_pct).text);
		finding->advice = say(verdict, "%s See where it waits, too.", finding->advice);
	}
	finding_evidence(finding, "busiest thread running", busiest_pct, "%");
	finding_evidence(finding, "in use", cpus_used(demand), "CPUs");
}

static void find_starved(struct verdict *verdict, const struct report *report, double starved_pct,
			 bool crowds_itself)
{
	const struct thread *worst = report->threads.active.items[0];
	struct finding *finding = finding_add(verdict, (struct finding){
							       .id = "waiting-for-cpu",
							       .severity = SEVERITY_CRITICAL,
							       .confidence = CONFIDENCE_OBSERVED,
							       .limit = LIMIT_STALLS,
						       });

	array_each(thread, &report->threads.active)
		if ((*thread)->time.runnable_ns > worst->time.runnable_ns)
			worst = *thread;
	finding->summary = say(verdict,
			       "The program is kept waiting for a CPU: thread %s is ready to run, "
			       "but not running, for %s of the time.",
			       say_thread(verdict, worst),
			       units_percent(thread_runnable_pct(worst, &worst->time)).text);
	if (crowds_itself) {
		finding->confidence = CONFIDENCE_INFERRED;
		finding->summary =
			say(verdict,
			    "%s Part of that is for its own threads, which outnumber its CPUs.",
			    finding->summary);
	}
	finding->advice = say(verdict,
			      "Give each busy thread a CPU of its own, and check for a CPU quota. "
			      "'whystall record -C %" PRIu64 "' shows what else runs there.",
			      worst->cpu);
	finding_evidence(finding, "runnable when it has work", starved_pct, "%");
	finding_evidence(finding, "allowed", worst->allowed_cpus, "CPUs");
}

static const char *advice_to_wait_less(struct verdict *verdict, const struct report *report,
				       const struct cpu_demand *demand)
{
	const char *advice =
		report->waits.stacks.count
			? "See where it waits, and speed up what it waits for: a lock, "
			  "a disk, a peer, or just more work."
			: "Record with wait stacks, which were not available, to see "
			  "what it waits for.";

	if (100 * cpus_used(demand) < NOTABLE_CPU_PCT)
		return say(verdict, "A faster CPU will not help. %s", advice);
	return say(verdict, "%s Its CPU time counts too, above all if its threads take turns. %s",
		   advice, advice_to_tune(verdict, report));
}

static void find_blocked(struct verdict *verdict, const struct report *report,
			 const struct cpu_demand *demand)
{
	const struct thread *busiest = report->threads.active.items[0];
	double blocked_pct = thread_blocked_pct(&busiest->time);
	/* Threads that take turns each mostly wait, though one of them is always computing. */
	bool may_take_turns = percent(demand->running_ns - busiest->time.running_ns,
				      demand->watched_ns) >= NOTABLE_CPU_PCT;
	struct finding *finding =
		finding_add(verdict, (struct finding){
					     .id = "mostly-blocked",
					     .severity = SEVERITY_WARNING,
					     .confidence = may_take_turns ? CONFIDENCE_INFERRED
									  : CONFIDENCE_OBSERVED,
					     .limit = LIMIT_BLOCKED,
				     });

	finding->summary = say(verdict, "The program mostly waits off the CPU: it uses %s of one",
			       units_percent(100 * cpus_used(demand)).text);
	if (blocked_pct >= BUSY_THREAD_PCT)
		finding->summary = say(
			verdict, "%s, and its busiest thread, %s, is blocked for %s of the time",
			finding->summary, say_thread(verdict, busiest),
			units_percent(blocked_pct).text);
	finding->summary = say(verdict, "%s.", finding->summary);
	finding->advice = advice_to_wait_less(verdict, report, demand);
	finding_evidence(finding, "busiest thread blocked", blocked_pct, "%");
	finding_evidence(finding, "in use", cpus_used(demand), "CPUs");
}

/* One that ran to its own end had a job to finish, and whatever it waited for held that up. */
static bool waits_for_work(const struct report *report)
{
	const struct thread *busiest = report->threads.active.items[0];

	array_each(each, &report->threads.active) {
		const struct thread *thread = *each;

		if (percent(thread->time.running_ns, busiest->time.running_ns) <
		    BYSTANDING_THREAD_PCT)
			break;
		if (!((percent(thread->event_waits_ns, thread->waits_ns) >= EVENT_WAITS_PCT ||
		       report->threads.has_pooled_event_waits) &&
		      thread_blocked_pct(&thread->time) > 100 - FLAT_OUT_PCT))
			return false;
	}
	return !report->run.program_exited;
}

static void find_waits_pooled(struct verdict *verdict, const struct cpu_demand *demand)
{
	struct finding *finding = finding_add(
		verdict, (struct finding){ .id = "pooled-waits", .limit = LIMIT_UNKNOWN });

	finding->summary = "Cannot tell whether the program only waits for requests: this "
			   "recording's summaries do not say which thread waited where.";
	finding->advice = "Choose a shorter range, or run 'whystall report' without --summed.";
	finding_evidence(finding, "in use", cpus_used(demand), "CPUs");
}

static void find_waiting_for_work(struct verdict *verdict, const struct report *report,
				  const struct cpu_demand *demand)
{
	if (report->threads.has_pooled_event_waits) {
		find_waits_pooled(verdict, demand);
		return;
	}

	const struct thread *busiest = report->threads.active.items[0];
	double blocked_pct = thread_blocked_pct(&busiest->time);
	struct finding *finding = finding_add(
		verdict, (struct finding){ .id = "waiting-for-work", .limit = LIMIT_NONE });

	finding->summary =
		say(verdict,
		    "Nothing in the program holds it back: its busiest thread, %s, "
		    "waits for its peers for %s of the time. If they are clients, it has "
		    "room to spare. If it waits for a server's replies, which looks the "
		    "same, that server is the limit.",
		    say_thread(verdict, busiest), units_percent(blocked_pct).text);
	finding->advice = "If it calls other servers, record those. If it only answers requests, "
			  "raise the load to find its limit.";
	finding_evidence(finding, "busiest thread blocked", blocked_pct, "%");
	finding_evidence(finding, "in use", cpus_used(demand), "CPUs");
}

static void find_too_brief(struct verdict *verdict, const struct cpu_demand *demand)
{
	struct finding *finding = finding_add(
		verdict, (struct finding){ .id = "brief-tasks", .limit = LIMIT_UNKNOWN });

	finding->summary =
		say(verdict,
		    "Cannot tell: the program uses %s of a CPU, in threads or processes too "
		    "brief to show whether they sleep or wait for one.",
		    units_percent(100 * cpus_used(demand)).text);
	finding->advice = "Record it where it has CPUs to itself. Fewer, longer-lived processes or "
			  "threads would also spare it the cost of starting them.";
	finding_evidence(finding, "in use", cpus_used(demand), "CPUs");
}

/* A program that only loads XDP, or only times the recording, is not what --nic asks about. */
static bool stands_by(const struct report *report, const struct cpu_demand *demand)
{
	if (!report->nics || !(runs_xdp(report) || 100 * cpus_used(demand) < STANDING_BY_PCT))
		return false;
	array_each(nic, &report->nics->all)
		if ((*nic)->figures.total.delivered >= LEAST_PACKETS)
			return true;
	return false;
}

void rule_program(struct verdict *verdict, const struct report *report)
{
	struct cpu_demand demand = sum_demand(report);

	if (verdict_is_decided(verdict) || !report_is_of_program(report) ||
	    demand.watched_ns < LEAST_RUN_NS)
		return;

	uint64_t wanted_ns =
		demand.working_running_ns + demand.working_runnable_ns + demand.brief_ns;
	double wanted_pct = percent(wanted_ns, demand.watched_ns);
	double starved_pct = percent(demand.working_runnable_ns, wanted_ns);
	double used_pct = percent(cpus_used(&demand), demand.allowed_cpus);
	bool wants_every_cpu = wanted_pct >= FLAT_OUT_PCT * (double)demand.allowed_cpus;
	/* With more threads than CPUs they wait for each other, unless others take much. */
	bool uses_every_cpu = demand.allowed_cpus > 1 &&
			      used_pct >= (wants_every_cpu ? 100 - STARVED_PCT : FLAT_OUT_PCT);

	if (wanted_pct < BUSY_THREAD_PCT && stands_by(report, &demand))
		return;
	if (uses_every_cpu)
		find_cpu_bound(verdict, report, &demand, used_pct);
	else if (wanted_pct < BUSY_THREAD_PCT &&
		 percent(demand.brief_ns, demand.watched_ns) >= NOTABLE_CPU_PCT)
		find_too_brief(verdict, &demand);
	else if ((wanted_pct < BUSY_THREAD_PCT || starved_pct < STARVED_PCT) &&
		 percent(demand.brief_ns, demand.watched_ns) < NOTABLE_CPU_PCT &&
		 waits_for_work(report))
		find_waiting_for_work(verdict, report, &demand);
	else if (wanted_pct < BUSY_THREAD_PCT)
		find_blocked(verdict, report, &demand);
	else if (starved_pct >= STARVED_PCT)
		find_starved(verdict, report, starved_pct,
			     demand.allowed_cpus > 1 &&
				     wanted_pct >=
					     100 * (double)demand.allowed_cpus + BUSY_THREAD_PCT);
	else
		find_cpu_bound(verdict, report, &demand, wanted_pct);
}

/* From samples where they cover the kernel, since they also see time in interrupts. */
static double busiest_cpu_pct(const struct report *report, uint64_t *cpu)
{
	const struct sampling *sampling = &report->sampling;
	double pct = NAN;

	if (report->threads.active.count) {
		const struct thread *busiest = report->threads.active.items[0];

		pct = percent(busiest->time.running_ns, report->run.duration_ns);
		*cpu = busiest->cpu;
	}
	for (size_t i = 0; i < sampling->samples_by_cpu.count; i++) {
		double sampled_pct = percent(
			per_second(sampling->samples_by_cpu.items[i], report->run.duration_ns),
			sampling->hz);

		if (!(sampled_pct <= pct)) {
			pct = sampled_pct;
			*cpu = i;
		}
	}
	return sampling->event ? fmin(fmax(pct, 0), 100) : pct;
}

void rule_system(struct verdict *verdict, const struct report *report)
{
	uint64_t cpu = 0;
	double pct = busiest_cpu_pct(report, &cpu);
	bool saturated = pct >= FLAT_OUT_PCT;

	if (verdict_is_decided(verdict) || report_is_of_program(report) ||
	    report->run.target_kind == TARGET_IMPORT || report->run.duration_ns < LEAST_RUN_NS ||
	    (!saturated && !report->sampling.event))
		return;

	struct finding *finding = finding_add(
		verdict, (struct finding){
				 .id = saturated ? "cpu-saturated" : "cpus-have-room",
				 .severity = saturated ? SEVERITY_WARNING : SEVERITY_INFO,
				 .limit = saturated ? LIMIT_CPU : LIMIT_NONE,
				 .place_kind = PLACE_CPU,
				 .place = cpu,
			 });

	if (saturated) {
		finding->summary =
			say(verdict, "CPU %" PRIu64 " is saturated: it is busy for %s of the time.",
			    cpu, units_percent(pct).text);
		finding->advice = advice_to_tune(verdict, report);
	} else {
		finding->summary = say(
			verdict, "No CPU is saturated: the busiest is in use for %s of the time.",
			units_percent(pct).text);
		finding->advice =
			"If one program is slow, 'whystall record -p PID' shows what it waits for.";
	}
	finding_evidence(finding, "busiest CPU", pct, "%");
}
