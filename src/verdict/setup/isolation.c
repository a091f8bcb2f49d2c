/* What the kernel may do on a poller's CPU: run other tasks, tick, and take devices' interrupts. */
#include <inttypes.h>

#include "verdict/setup/setup.h"

#define NAMED_IRQS 3

struct shield {
	const cpu_set_t *covered;
	const cpu_set_t *booted; /* what the option lists now, which a new value must keep */
	const char *option;
	const char *lack;
};

static cpu_set_t outside(cpu_set_t cpus, const cpu_set_t *covered)
{
	cpus_remove(&cpus, covered);
	return cpus;
}

/* The kernel needs one CPU for itself, and the boot CPU cannot stop its tick. */
static cpu_set_t worth_isolating(const struct report *report)
{
	cpu_set_t cpus = poller_cores(report);

	CPU_CLR(0, &cpus);
	return cpus;
}

static const char *say_isolation_advice(struct verdict *verdict, const struct report *report,
					const char *options)
{
	const struct setup *setup = report->setup;
	cpu_set_t polled = poller_cpus(setup), wanted = worth_isolating(report);
	cpu_set_t open = outside(wanted, &setup->isolated);
	const char *advice = "";

	if (CPU_ISSET(0, &polled))
		advice = " Poll on another CPU than 0, which the kernel needs for housekeeping.";
	if (*options)
		advice = say(verdict, "%s Boot with%s.", advice, options);
	if (*options && CPU_COUNT(&open))
		advice = say(verdict,
			     "%s Without a reboot, a cgroup with cpuset.cpus=%s and "
			     "cpuset.cpus.partition=isolated keeps other tasks off.",
			     advice, say_cpu_list(verdict, &wanted));
	if (!setup->can_be_tickless)
		advice = say(verdict, "%s Stopping the tick takes a kernel with CONFIG_NO_HZ_FULL.",
			     advice);
	return advice + (*advice == ' ');
}

void audit_isolation(struct verdict *verdict, const struct report *report)
{
	const struct setup *setup = report->setup;
	const struct shield shields[] = {
		{ &setup->isolated, &setup->booted_isolated, "isolcpus=managed_irq,domain,",
		  "other tasks" },
		{ &setup->tickless, &setup->tickless, setup->can_be_tickless ? "nohz_full=" : NULL,
		  "the timer tick" },
		{ &setup->without_rcu, &setup->without_rcu, "rcu_nocbs=", "RCU callbacks" },
	};
	const char *lacks[LENGTH(shields)], *options = "";
	size_t count = 0;
	cpu_set_t exposed;

	CPU_ZERO(&exposed);
	for (const struct shield *shield = shields; shield < shields + LENGTH(shields); shield++) {
		cpu_set_t open = outside(poller_cpus(setup), shield->covered);
		cpu_set_t wanted = outside(worth_isolating(report), shield->covered);

		if (!CPU_COUNT(&open))
			continue;
		CPU_OR(&exposed, &exposed, &open);
		lacks[count++] = shield->lack;
		if (!shield->option || !CPU_COUNT(&wanted))
			continue;
		CPU_OR(&wanted, &wanted, shield->booted);
		options = say(verdict, "%s %s%s", options, shield->option,
			      say_cpu_list(verdict, &wanted));
	}
	if (!count)
		return;

	struct finding *finding =
		setup_finding(verdict, "poller-not-isolated", SEVERITY_INFO, "CPUs not isolated");
	const char *list = lacks[0];
	for (size_t i = 1; i < count; i++)
		list = say(verdict, "%s%s%s", list, i + 1 < count ? ", " : " and ", lacks[i]);
	finding->summary = say(verdict, "Polling on %s is not shielded from %s.",
			       say_cpus(verdict, &exposed), list);
	finding->advice = say_isolation_advice(verdict, report, options);
	finding_evidence(finding, "not isolated", CPU_COUNT(&exposed), "CPUs");
}

static const char *say_how_often(struct verdict *verdict, const struct cpu_irq_record *irq)
{
	if (!irq->count)
		return "quiet just then";
	return irq_per_s(irq) < 1 ? "under 1/s" : say(verdict, "%.0f/s", irq_per_s(irq));
}

static const char *say_irqs(struct verdict *verdict, const struct cpu_setup *cpu)
{
	const char *list = "";

	for (size_t i = 0; i < cpu->irqs.count && i < NAMED_IRQS; i++) {
		const struct cpu_irq_record *irq = &cpu->irqs.items[i];

		list = say(verdict, "%s%sIRQ %" PRIu64 " (%s, %s)", list, i ? ", " : "", irq->irq,
			   say_name(verdict, irq->name), say_how_often(verdict, irq));
	}
	return cpu->irqs.count > NAMED_IRQS
		       ? say(verdict, "%s and %zu more", list, cpu->irqs.count - NAMED_IRQS)
		       : list;
}

/* Those that the kernel has for itself, or failing that any that do not poll. */
static cpu_set_t housekeepers(const struct report *report)
{
	cpu_set_t online, polled = poller_cpus(report->setup), cores = poller_cores(report);

	CPU_ZERO(&online);
	table_each(struct cpu_record, cpu, &report->cpus)
		CPU_SET(cpu->cpu, &online);

	cpu_set_t best = outside(outside(online, &cores), &report->setup->isolated);
	return CPU_COUNT(&best) ? best : outside(online, &polled);
}

static const char *say_irq_advice(struct verdict *verdict, const struct report *report,
				  uint64_t irq)
{
	cpu_set_t others = housekeepers(report), polled = poller_cpus(report->setup);
	const char *list = say_cpu_list(verdict, &others);

	if (!CPU_COUNT(&others))
		return "Every CPU polls: leave one free, and send the interrupts there.";
	return say(
		verdict,
		"Move each, as in: echo %s > /proc/irq/%" PRIu64
		"/smp_affinity_list. To make it last, boot with irqaffinity=%s and give irqbalance "
		"IRQBALANCE_BANNED_CPULIST=%s. One that refuses needs isolcpus=managed_irq.",
		list, irq, list, say_cpu_list(verdict, &polled));
}

void audit_device_irqs(struct verdict *verdict, const struct report *report)
{
	const struct cpu_setup *worst = NULL;
	cpu_set_t others;

	CPU_ZERO(&others);
	array_each(poller, &report->setup->pollers) {
		if (!poller->cpu || !poller->cpu->irqs.count)
			continue;
		CPU_SET(poller->cpu->is.cpu, &others);
		if (!worst || poller->cpu->irqs_per_s > worst->irqs_per_s)
			worst = poller->cpu;
	}
	if (!worst)
		return;
	CPU_CLR(worst->is.cpu, &others);

	struct finding *finding = setup_finding(
		verdict, "poller-takes-irqs",
		worst->irqs_per_s >= MANY_IRQS_PER_S ? SEVERITY_WARNING : SEVERITY_INFO,
		"device IRQs");
	finding->summary =
		say(verdict, "CPU %" PRIu64 " polls, and also takes devices' interrupts: %s.%s",
		    worst->is.cpu, say_irqs(verdict, worst),
		    CPU_COUNT(&others)
			    ? say(verdict, " The same goes for %s.", say_cpus(verdict, &others))
			    : "");
	finding->advice = say_irq_advice(verdict, report, worst->irqs.items[0].irq);
	finding_evidence(finding, "interrupts", worst->irqs_per_s, "/s");
}
