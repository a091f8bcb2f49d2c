/* Power saving on the CPUs that poll. */
#include <inttypes.h>

#include "verdict/setup/setup.h"

struct savers {
	const struct cpu_setup *first;
	cpu_set_t cpus;
};

/* With no poller to go by, `check` looks at the CPUs that are set aside for one, or else at all. */
static bool is_audited(const struct setup *setup, const cpu_set_t *polled, uint64_t cpu)
{
	if (CPU_COUNT(polled) || !setup->is_check)
		return CPU_ISSET(cpu, polled);
	return !CPU_COUNT(&setup->isolated) || CPU_ISSET(cpu, &setup->isolated);
}

static struct savers find(const struct setup *setup, bool (*saves)(const struct cpu_setup_record *))
{
	cpu_set_t polled = poller_cpus(setup);
	struct savers savers = { 0 };

	table_each(struct cpu_setup, cpu, &setup->cpus) {
		if (is_audited(setup, &polled, cpu->is.cpu) && saves(&cpu->is)) {
			savers.first = savers.first ?: cpu;
			CPU_SET(cpu->is.cpu, &savers.cpus);
		}
	}
	return savers;
}

/* "userspace" is how DPDK's power library takes charge. */
static bool is_governed(const struct cpu_setup_record *cpu)
{
	return *cpu->governor && strcmp(cpu->governor, "performance") != 0 &&
	       strcmp(cpu->governor, "userspace") != 0;
}

/* These two drivers have a "powersave" of their own, which follows the load. */
static bool stays_slowest(const struct cpu_setup_record *cpu)
{
	return strcmp(cpu->governor, "powersave") == 0 && *cpu->frequency_driver &&
	       strcmp(cpu->frequency_driver, "intel_pstate") != 0 &&
	       strcmp(cpu->frequency_driver, "amd-pstate-epp") != 0 &&
	       strcmp(cpu->frequency_driver, "amd_pstate_epp") != 0;
}

void audit_governor(struct verdict *verdict, const struct report *report)
{
	struct savers governed = find(report->setup, is_governed);
	struct savers slowest = find(report->setup, stays_slowest);
	const struct savers *worst = slowest.first ? &slowest : &governed;

	if (!worst->first)
		return;

	struct finding *finding =
		setup_finding(verdict, "governor-saves-power",
			      slowest.first ? SEVERITY_WARNING : SEVERITY_INFO, "the governor");
	finding->summary = say(verdict, "The governor of %s is '%s', which %s.",
			       say_cpus(verdict, &worst->cpus), worst->first->is.governor,
			       slowest.first ? "holds the frequency at its lowest"
					     : "may lower the frequency, and is slow to raise it");
	finding->advice = say(verdict, "Change it: cpupower -c %s frequency-set -g performance.",
			      say_cpu_list(verdict, &governed.cpus));
	finding_evidence(finding, "saving power", CPU_COUNT(&governed.cpus), "CPUs");
}

static bool sleeps_deeply(const struct cpu_setup_record *cpu)
{
	return cpu->idle_exit_us >= DEEP_SLEEP_EXIT_US;
}

static bool all_spin(const struct setup *setup)
{
	array_each(poller, &setup->pollers)
		if (!poller->spins)
			return false;
	return setup->pollers.count;
}

void audit_idle_states(struct verdict *verdict, const struct report *report)
{
	struct savers savers = find(report->setup, sleeps_deeply);

	if (!savers.first)
		return;

	const struct cpu_setup_record *cpu = &savers.first->is;
	struct finding *finding =
		setup_finding(verdict, "deep-c-states", SEVERITY_INFO, "deep C-states");
	finding->summary =
		say(verdict, "When idle, %s may enter %s, which takes %" PRIu64 " us to leave.%s",
		    say_cpus(verdict, &savers.cpus), cpu->idle_state, cpu->idle_exit_us,
		    all_spin(report->setup) ? " That costs nothing for as long as no poller sleeps."
					    : "");
	finding->advice = say(verdict, "Forbid it: cpupower -c %s idle-set -D %d.",
			      say_cpu_list(verdict, &savers.cpus), DEEP_SLEEP_EXIT_US);
	finding_evidence(finding, "time to wake", 1e3 * (double)cpu->idle_exit_us, "ns");
}
