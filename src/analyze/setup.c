#include "analyze/setup.h"

#include "analyze/report.h"
#include "analyze/topology.h"
#include "base/clock.h"
#include "base/cpus.h"

/* A thread spins if it never slept in this share of the ticks, or wanted a CPU for that one. */
#define AWAKE_PCT 70
#define WANTING_PCT 95
#define LEAST_WATCHED_NS (150 * NS_PER_MS)
#define MOST_POLLERS 1024
#define MOST_IRQS 4096

static struct cpu_setup *cpu_numbered(struct report *report, uint64_t number)
{
	if (!report->setup)
		report->setup = arena_alloc(&report->strings, sizeof(*report->setup));

	struct cpu_setup *cpu =
		table_get(&report->setup->cpus, &number, sizeof(number), sizeof(*cpu));
	if (!cpu->is.governor)
		cpu->is = (struct cpu_setup_record){ number, "", "", .idle_state = "" };
	return cpu;
}

static void take_cpu(struct report *report, const struct cpu_setup_record *record)
{
	struct cpu_setup_record *is = &cpu_numbered(report, record->cpu)->is;

	*is = *record;
	is->governor = arena_string(&report->strings, record->governor);
	is->frequency_driver = arena_string(&report->strings, record->frequency_driver);
	is->idle_state = arena_string(&report->strings, record->idle_state);
}

static void take_irq(struct report *report, const struct cpu_irq_record *record)
{
	struct cpu_setup *cpu = cpu_numbered(report, record->cpu);
	size_t at = 0;

	while (at < cpu->irqs.count && cpu->irqs.items[at].irq != record->irq)
		at++;
	if (at == MOST_IRQS)
		return;
	*array_slot(&cpu->irqs, at) = *record;
	cpu->irqs.items[at].name = arena_string(&report->strings, record->name);
}

static void take(struct report *report, const struct record *record)
{
	if (record->type == RECORD_CPU_SETUP && record->cpu_setup.cpu < CPU_SETSIZE)
		take_cpu(report, &record->cpu_setup);
	else if (record->type == RECORD_CPU_IRQ && record->cpu_irq.cpu < CPU_SETSIZE)
		take_irq(report, &record->cpu_irq);
}

/* A list in a form that only the kernel reads, such as "all", is given the benefit of the doubt. */
static cpu_set_t listed(const struct report *report, const char *setting)
{
	const char *list = report_setting(report, setting) ?: "";
	struct error ignored;
	cpu_set_t cpus;

	if (cpus_parse(&cpus, list, &ignored) < 0 && *list)
		for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
			CPU_SET(cpu, &cpus);
	return cpus;
}

static void read_isolation(struct setup *setup, const struct report *report)
{
	setup->booted_isolated = listed(report, SETTING_ISOLATED_CPUS);
	setup->isolated = listed(report, SETTING_PARTITION_CPUS);
	setup->tickless = listed(report, SETTING_NOHZ_FULL);
	setup->without_rcu = listed(report, SETTING_RCU_NOCBS);
	CPU_OR(&setup->isolated, &setup->isolated, &setup->booted_isolated);
	CPU_OR(&setup->without_rcu, &setup->without_rcu, &setup->tickless);
	setup->can_be_tickless = report_setting(report, SETTING_NOHZ_FULL);
}

static int busiest_first(const void *left, const void *right)
{
	const struct cpu_irq_record *a = left, *b = right;

	return COMPARE(b->count, a->count) ?: COMPARE(a->irq, b->irq);
}

static void sum_irqs(struct cpu_setup *cpu, const struct report *report)
{
	bool counted = cpu->is.watched_ns &&
		       strcmp(report_setting(report, SETTING_IRQS_LISTED) ?: "", "1") == 0;

	array_sort(&cpu->irqs, busiest_first);
	cpu->irqs_per_s = counted ? 0 : NAN;
	array_each(irq, &cpu->irqs)
		cpu->irqs_per_s += irq_per_s(irq);
}

static bool spins(const struct thread *thread)
{
	const struct thread_time *time = &thread->time;

	return time->watched_ns >= LEAST_WATCHED_NS &&
	       (percent(time->awake_ns, time->watched_ns) >= AWAKE_PCT ||
		percent(time->running_ns, time->watched_ns) >= WANTING_PCT);
}

/* A pipeline's workers poll rings, where no probe sees them. */
static bool polls(const struct report *report, const struct thread *thread)
{
	if (thread->poller)
		return thread->series.count;
	return spins(thread) &&
	       (report->setup->is_check || dpdk_program(&report->dpdk, thread->pid));
}

static int by_cpu(const void *left, const void *right)
{
	const struct thread *a = ((const struct seated_poller *)left)->thread;
	const struct thread *b = ((const struct seated_poller *)right)->thread;

	return COMPARE(a->cpu, b->cpu) ?: COMPARE(a->tid, b->tid);
}

static void find_pollers(struct setup *setup, const struct report *report)
{
	array_each(each, &report->threads.active) {
		const struct thread *thread = *each;
		bool is_pinned = thread->allowed_cpus == 1;

		if (!polls(report, thread) || !thread->allowed_cpus ||
		    setup->pollers.count == MOST_POLLERS)
			continue;
		*array_push(&setup->pollers) = (struct seated_poller){
			thread,
			is_pinned ? table_find(&setup->cpus, &thread->cpu, sizeof(thread->cpu))
				  : NULL,
			is_pinned,
			.spins = spins(thread),
		};
	}
	array_sort(&setup->pollers, by_cpu);
}

static bool are_siblings(const struct report *report, uint64_t one, uint64_t other)
{
	const struct cpu_record *a = report_cpu(report, one), *b = report_cpu(report, other);

	return one != other && a && b && a->core == b->core;
}

static bool outlives_birth_of(const struct thread *a, const struct thread *b)
{
	return a->series.count && b->series.count &&
	       a->series.items[a->series.count - 1].start_ns > b->series.items[0].start_ns;
}

static void find_neighbours(struct seated_poller *poller, const struct report *report)
{
	const struct thread *thread = poller->thread;

	array_each(other, &report->setup->pollers) {
		if (other == poller || !other->is_pinned ||
		    !outlives_birth_of(thread, other->thread) ||
		    !outlives_birth_of(other->thread, thread))
			continue;
		if (other->thread->cpu == thread->cpu)
			poller->same_cpu = poller->same_cpu ?: other;
		else if (are_siblings(report, thread->cpu, other->thread->cpu))
			poller->same_core = poller->same_core ?: other;
	}
	table_each(struct cpu_setup, cpu, &report->setup->cpus)
		if (are_siblings(report, thread->cpu, cpu->is.cpu) &&
		    !(cpu_setup_busy_pct(cpu) <= cpu_setup_busy_pct(poller->busiest_sibling)))
			poller->busiest_sibling = cpu;
}

/* A report would say this of every virtual machine, and there its table shows a dash. */
static void note_unknowns(struct report *report)
{
	bool knows_power = false;

	table_each(struct cpu_setup, cpu, &report->setup->cpus)
		knows_power |= *cpu->is.governor;
	if (!knows_power)
		report_unavailable(
			report, "the governor", "this kernel does not choose the CPUs' frequency",
			report->machine.virtual_machine ? "run 'whystall check' on the host"
							: "look at the firmware's power profile");
	if (strcmp(report_setting(report, SETTING_IRQS_LISTED) ?: "", "0") == 0)
		report_unavailable(report, "device interrupts", "/proc/interrupts is hidden",
				   "run 'whystall check' outside the container");
}

static void finish(struct report *report)
{
	struct setup *setup = report->setup;

	if (!setup)
		return;
	setup->is_check = report_setting(report, SETTING_SPINNERS_POLL);
	read_isolation(setup, report);
	table_each(struct cpu_setup, cpu, &setup->cpus)
		sum_irqs(cpu, report);
	find_pollers(setup, report);
	array_each(poller, &setup->pollers)
		if (poller->is_pinned)
			find_neighbours(poller, report);
	if (setup->is_check)
		note_unknowns(report);
}

static void free_setup(struct report *report)
{
	if (!report->setup)
		return;
	table_each(struct cpu_setup, cpu, &report->setup->cpus)
		array_free(&cpu->irqs);
	table_free(&report->setup->cpus);
	array_free(&report->setup->pollers);
}

const struct analysis setup_analysis = { take, finish, free_setup };
