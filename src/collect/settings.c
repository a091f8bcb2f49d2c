#include "collect/settings.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/cpus.h"
#include "base/file.h"
#include "collect/setup/power.h"

#define CPUS "/sys/devices/system/cpu"
#define TEXT_BYTES 4096

void settings_put(struct writer *writer, const char *name, const char *format, ...)
{
	char value[TEXT_BYTES];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(value, sizeof(value), format, arguments);
	va_end(arguments);
	value[strcspn(value, "\n")] = '\0';
	writer_put(writer, &(struct record){ .type = RECORD_SETTING,
					     .time_ns = clock_now_ns(),
					     .setting = { name, value } });
}

void settings_put_file(struct writer *writer, const char *name, const char *path)
{
	char text[TEXT_BYTES];

	if (file_read(text, sizeof(text), "%s", path) >= 0)
		settings_put(writer, name, "%s", text);
}

/* The kernel shows these nowhere else. Its CPUs without a tick are among them in any case. */
static void put_rcu_nocbs(struct writer *writer, const char *nohz_full)
{
	static const char option[] = "rcu_nocbs=";
	char line[TEXT_BYTES];

	if (file_read(line, sizeof(line), "/proc/cmdline") < 0)
		return;

	const char *found = strstr(line, option);
	const char *cpus = found ? found + strlen(option) : nohz_full;
	settings_put(writer, SETTING_RCU_NOCBS, "%.*s", (int)strcspn(cpus, " "), cpus);
}

static void put_huge_pages(struct writer *writer)
{
	char text[128], chosen[32];

	if (file_read(text, sizeof(text), "/sys/kernel/mm/transparent_hugepage/enabled") > 0 &&
	    strchr(text, '[') && sscanf(strchr(text, '['), "[%31[^]]", chosen) == 1)
		settings_put(writer, SETTING_HUGE_PAGES, "%s", chosen);
}

void settings_describe_machine(struct writer *writer)
{
	char nohz_full[TEXT_BYTES];
	bool has_nohz_full = file_read(nohz_full, sizeof(nohz_full), CPUS "/nohz_full") >= 0;
	struct timespec tick;

	/* A kernel without the feature has no file, and an older one says "(null)" for none. */
	if (!has_nohz_full || strstr(nohz_full, "(null)"))
		nohz_full[0] = '\0';
	if (has_nohz_full)
		settings_put(writer, SETTING_NOHZ_FULL, "%s", nohz_full);
	put_rcu_nocbs(writer, nohz_full);
	settings_put_file(writer, SETTING_ISOLATED_CPUS, CPUS "/isolated");
	settings_put_file(writer, SETTING_NMI_WATCHDOG, "/proc/sys/kernel/nmi_watchdog");
	put_huge_pages(writer);
	/* The coarse clocks advance once a tick. */
	if (clock_getres(CLOCK_MONOTONIC_COARSE, &tick) == 0 && tick.tv_nsec > 0)
		settings_put(writer, SETTING_TICK_HZ, "%.0f", (double)NS_PER_S / tick.tv_nsec);
}

void settings_describe_irq(struct writer *writer, int irq)
{
	char name[32], path[64];

	snprintf(name, sizeof(name), SETTING_IRQ_CPUS "%d", irq);
	snprintf(path, sizeof(path), "/proc/irq/%d/smp_affinity_list", irq);
	settings_put_file(writer, name, path);
}

static void put_power(struct writer *writer, int cpu)
{
	char states[512] = "";
	struct power power;

	power_read(&power, cpu);
	array_each(state, &power.idle_states) {
		size_t used = strlen(states);

		snprintf(states + used, sizeof(states) - used, "%s%s:%ld", used ? " " : "",
			 state->name, state->exit_us);
	}
	if (power.knows_idle_states)
		settings_put(writer, SETTING_IDLE_STATES, "%s", states);
	if (*power.governor)
		settings_put(writer, SETTING_GOVERNOR, "%s", power.governor);
	power_free(&power);
}

static void put_cpus(struct writer *writer, const cpu_set_t *cpus)
{
	char *list = cpus_format(cpus);

	settings_put(writer, SETTING_TARGET_CPUS, "%s", list);
	free(list);
	put_power(writer, cpus_first(cpus));
}

/* Returns whether the thread may wander. */
static bool add_allowed_cpus(cpu_set_t *cpus, pid_t tid)
{
	cpu_set_t allowed;

	if (sched_getaffinity(tid, sizeof(allowed), &allowed) < 0)
		return false;
	CPU_OR(cpus, cpus, &allowed);
	return CPU_COUNT(&allowed) > 1;
}

void settings_describe_target(struct collection *collection, pid_t pid, const struct quota *quota)
{
	struct writer *writer = collection->writer;
	char status[TEXT_BYTES];
	uint64_t locked_kb;
	bool wanders = false;
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	table_each(struct timed_thread, thread, &collection->timed.threads)
		wanders |= add_allowed_cpus(&cpus, thread->tid);
	if (!table_count(&collection->timed.threads))
		wanders = add_allowed_cpus(&cpus, pid);
	if (CPU_COUNT(&cpus)) {
		put_cpus(writer, &cpus);
		settings_put(writer, SETTING_PINNED, "%d", !wanders);
	}

	if (file_read(status, sizeof(status), "/proc/%d/status", pid) > 0 &&
	    file_field_number(status, "VmLck", &locked_kb))
		settings_put(writer, SETTING_LOCKED_BYTES, "%" PRIu64, locked_kb * 1024);
	if (!quota->quota_us) {
		settings_put(writer, SETTING_CPU_MAX, "max");
		return;
	}
	settings_put(writer, SETTING_CGROUP, "%s", quota->folder);
	settings_put(writer, SETTING_CPU_MAX, "%ld %ld", quota->quota_us, quota->period_us);
}
