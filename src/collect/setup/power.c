#include "collect/setup/power.h"

#include <limits.h>
#include <stdio.h>
#include <sys/param.h>

#include "base/file.h"

#define FOLDER "/sys/devices/system/cpu/cpu%d"

static bool read_name(char *name, int cpu, const char *file)
{
	bool found = file_read(name, POWER_NAME_BYTES, FOLDER "/%s", cpu, file) >= 0;

	name[found ? strcspn(name, " \n") : 0] = '\0';
	return found;
}

/* tuned and the like forbid deep states by asking for a latency, and leave them enabled. */
static long exit_limit_us(int cpu)
{
	char own[POWER_NAME_BYTES], bytes[sizeof(int32_t) + 1];
	int32_t machines = INT32_MAX;

	if (file_read(bytes, sizeof(bytes), "/dev/cpu_dma_latency") == sizeof(machines))
		memcpy(&machines, bytes, sizeof(machines));
	read_name(own, cpu, "power/pm_qos_resume_latency_us");
	if (strcmp(own, "n/a") == 0)
		return 0;
	return MIN(strtol(own, NULL, 10) ?: LONG_MAX, machines);
}

static bool read_idle_state(struct idle_state *state, long *disabled, int cpu, int number)
{
	char file[64];

	snprintf(file, sizeof(file), "cpuidle/state%d/name", number);
	return read_name(state->name, cpu, file) &&
	       file_read_number(disabled, FOLDER "/cpuidle/state%d/disable", cpu, number) == 0 &&
	       file_read_number(&state->exit_us, FOLDER "/cpuidle/state%d/latency", cpu, number) ==
		       0;
}

void power_read(struct power *power, int cpu)
{
	struct idle_state state;
	long disabled, limit_us = 0;

	*power = (struct power){ 0 };
	read_name(power->governor, cpu, "cpufreq/scaling_governor");
	read_name(power->driver, cpu, "cpufreq/scaling_driver");
	for (int number = 0; read_idle_state(&state, &disabled, cpu, number); number++) {
		if (!number)
			limit_us = exit_limit_us(cpu);
		power->knows_idle_states = true;
		if (!disabled && state.exit_us <= limit_us)
			*array_push(&power->idle_states) = state;
	}
}

void power_free(struct power *power)
{
	array_free(&power->idle_states);
}
