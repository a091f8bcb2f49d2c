/* Pollers that have no core of their own. */
#include <inttypes.h>

#include "analyze/topology.h"
#include "verdict/setup/setup.h"

struct culprits {
	const struct seated_poller *first;
	size_t count;
};

static struct culprits find(const struct setup *setup, bool (*test)(const struct seated_poller *))
{
	struct culprits culprits = { 0 };

	array_each(poller, &setup->pollers) {
		if (test(poller)) {
			culprits.first = culprits.first ?: poller;
			culprits.count++;
		}
	}
	return culprits;
}

/* On the same node before all, then isolated. The first core does the kernel's housekeeping. */
static const struct cpu_record *spare_cpu(const struct report *report, uint64_t near)
{
	const struct cpu_record *home = report_cpu(report, near), *best = NULL;
	cpu_set_t taken = poller_cores(report);
	int best_score = -1;

	table_each(struct cpu_record, cpu, &report->cpus) {
		int score = 2 * (home && cpu->node == home->node) +
			    !!CPU_ISSET(cpu->cpu, &report->setup->isolated);

		if (cpu->core && !CPU_ISSET(cpu->cpu, &taken) && score > best_score) {
			best = cpu;
			best_score = score;
		}
	}
	return best;
}

static const char *say_move(struct verdict *verdict, const struct report *report,
			    const struct thread *thread)
{
	const struct cpu_record *spare = spare_cpu(report, thread->cpu);

	if (!spare)
		return "No core is spare: run fewer pollers, and give each more queues.";
	return say(verdict,
		   "Give each a core of its own, with DPDK's -l or --lcores, or now as in: taskset "
		   "-pc %" PRIu64 " %" PRIu64 ".",
		   spare->cpu, thread->tid);
}

static const char *say_in_all(struct verdict *verdict, size_t count)
{
	return count > 2 ? say(verdict, " %zu pollers share like this.", count) : "";
}

static bool shares_cpu(const struct seated_poller *poller)
{
	return poller->same_cpu;
}

void audit_shared_cpus(struct verdict *verdict, const struct report *report)
{
	struct culprits culprits = find(report->setup, shares_cpu);

	if (!culprits.first)
		return;

	const struct thread *one = culprits.first->thread,
			    *other = culprits.first->same_cpu->thread;
	struct finding *finding = setup_finding(verdict, "pollers-share-cpu", SEVERITY_WARNING,
						"pollers share a CPU");
	finding->summary = say(verdict,
			       "Threads %s and %s both poll on CPU %" PRIu64
			       ", so each stops for milliseconds while the other runs.%s",
			       say_thread(verdict, one), say_thread(verdict, other), one->cpu,
			       say_in_all(verdict, culprits.count));
	finding->advice = say_move(verdict, report, other);
	finding_evidence(finding, "sharing", (double)culprits.count, "pollers");
}

static double waiting_pct(const struct seated_poller *poller)
{
	return thread_runnable_pct(poller->thread, &poller->thread->time);
}

static bool is_contended(const struct seated_poller *poller)
{
	return !poller->same_cpu && waiting_pct(poller) >= CONTENDED_CPU_PCT;
}

/* A report measures this for itself. */
void audit_contended_cpus(struct verdict *verdict, const struct report *report)
{
	struct culprits culprits = find(report->setup, is_contended);

	if (!culprits.first || !report->setup->is_check)
		return;

	const struct thread *thread = culprits.first->thread;
	struct finding *finding = setup_finding(verdict, "poller-cpu-contended", SEVERITY_WARNING,
						"other tasks take a poller's CPU");
	finding->summary = say(verdict,
			       "Thread %s was kept off CPU %" PRIu64
			       " for %s of the time, by another task or a CPU quota.%s",
			       say_thread(verdict, thread), thread->cpu,
			       units_percent(waiting_pct(culprits.first)).text,
			       say_others(verdict, culprits.count));
	finding->advice = say(verdict,
			      "'whystall record -C %" PRIu64
			      "' shows what else runs there: move that away with taskset.",
			      thread->cpu);
	finding_evidence(finding, "runnable", waiting_pct(culprits.first), "%");
}

static bool shares_core(const struct seated_poller *poller)
{
	return poller->same_core;
}

static bool has_busy_sibling(const struct seated_poller *poller)
{
	return !poller->same_core &&
	       cpu_setup_busy_pct(poller->busiest_sibling) >= BUSY_SIBLING_PCT;
}

static void audit_polling_siblings(struct verdict *verdict, const struct report *report)
{
	struct culprits culprits = find(report->setup, shares_core);

	if (!culprits.first)
		return;

	const struct thread *one = culprits.first->thread;
	const struct thread *other = culprits.first->same_core->thread;
	struct finding *finding = setup_finding(verdict, "pollers-share-core", SEVERITY_WARNING,
						"pollers are SMT siblings");
	finding->summary = say(verdict,
			       "Threads %s and %s poll on CPUs %" PRIu64 " and %" PRIu64
			       ", which are SMT siblings: each gets only part of one core.%s",
			       say_thread(verdict, one), say_thread(verdict, other), one->cpu,
			       other->cpu, say_in_all(verdict, culprits.count));
	finding->advice =
		spare_cpu(report, other->cpu)
			? say_move(verdict, report, other)
			: "No core is spare. Keep this if the total rate matters most; for "
			  "one queue's rate or for latency, run one poller a core.";
	finding_evidence(finding, "sharing", (double)culprits.count, "pollers");
}

void audit_siblings(struct verdict *verdict, const struct report *report)
{
	struct culprits culprits = find(report->setup, has_busy_sibling);

	audit_polling_siblings(verdict, report);
	if (!culprits.first)
		return;

	const struct cpu_setup *sibling = culprits.first->busiest_sibling;
	struct finding *finding = setup_finding(verdict, "poller-sibling-busy", SEVERITY_WARNING,
						"a poller's SMT sibling is busy");
	finding->summary = say(verdict,
			       "Thread %s shares its core with CPU %" PRIu64
			       ", its SMT sibling, which other work keeps %s busy.%s",
			       say_thread(verdict, culprits.first->thread), sibling->is.cpu,
			       units_percent(cpu_setup_busy_pct(sibling)).text,
			       say_others(verdict, culprits.count));
	finding->advice = say(verdict,
			      "Move that work, which 'whystall record -C %" PRIu64
			      "' shows, and isolate the sibling too; or boot with nosmt.",
			      sibling->is.cpu);
	finding_evidence(finding, "sibling busy", cpu_setup_busy_pct(sibling), "%");
}

static bool wanders(const struct seated_poller *poller)
{
	return !poller->is_pinned;
}

void audit_pinning(struct verdict *verdict, const struct report *report)
{
	struct culprits culprits = find(report->setup, wanders);

	if (!culprits.first)
		return;

	const struct thread *thread = culprits.first->thread;
	const struct cpu_record *spare = spare_cpu(report, thread->cpu);
	struct finding *finding =
		setup_finding(verdict, "poller-not-pinned", SEVERITY_INFO, "pollers not pinned");
	finding->summary = say(verdict,
			       "Thread %s may run on any of %" PRIu64
			       " CPUs, and loses its caches at each move.%s",
			       say_thread(verdict, thread), thread->allowed_cpus,
			       say_others(verdict, culprits.count));
	finding->advice =
		say(verdict,
		    "Pin it, with DPDK's -l or --lcores, or now as in: taskset -pc %" PRIu64
		    " %" PRIu64 ".",
		    spare ? spare->cpu : thread->cpu, thread->tid);
	finding_evidence(finding, "allowed", (double)thread->allowed_cpus, "CPUs");
}
