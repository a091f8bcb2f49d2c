#include "verdict/setup/setup.h"

#include "base/cpus.h"

struct finding *setup_finding(struct verdict *verdict, const char *id, enum severity severity,
			      const char *gist)
{
	return finding_add(verdict, (struct finding){ .id = id,
						      .severity = severity,
						      .confidence = CONFIDENCE_OBSERVED,
						      .setup_gist = gist });
}

cpu_set_t poller_cpus(const struct setup *setup)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	array_each(poller, &setup->pollers)
		if (poller->is_pinned)
			CPU_SET(poller->thread->cpu, &cpus);
	return cpus;
}

cpu_set_t poller_cores(const struct report *report)
{
	cpu_set_t polled = poller_cpus(report->setup), cores, cpus = polled;

	CPU_ZERO(&cores);
	table_each(struct cpu_record, cpu, &report->cpus)
		if (CPU_ISSET(cpu->cpu, &polled))
			CPU_SET(cpu->core, &cores);
	table_each(struct cpu_record, cpu, &report->cpus)
		if (CPU_ISSET(cpu->core, &cores))
			CPU_SET(cpu->cpu, &cpus);
	return cpus;
}

void cpus_remove(cpu_set_t *cpus, const cpu_set_t *unwanted)
{
	cpu_set_t both;

	CPU_AND(&both, cpus, unwanted);
	CPU_XOR(cpus, cpus, &both);
}

const char *say_cpu_list(struct verdict *verdict, const cpu_set_t *cpus)
{
	char *list = cpus_format(cpus);
	const char *text = say(verdict, "%s", list);

	free(list);
	return text;
}

const char *say_cpus(struct verdict *verdict, const cpu_set_t *cpus)
{
	return say(verdict, "CPU%s %s", CPU_COUNT(cpus) == 1 ? "" : "s",
		   say_cpu_list(verdict, cpus));
}

void rule_setup(struct verdict *verdict, const struct report *report)
{
	static rule *const audits[] = {
		audit_shared_cpus, audit_contended_cpus, audit_siblings,
		audit_pinning,	   audit_isolation,	 audit_device_irqs,
		audit_governor,	   audit_idle_states,	 audit_pool_pages,
	};

	for (size_t i = 0; report->setup && i < LENGTH(audits); i++)
		audits[i](verdict, report);
}
