/* The script has one statement a line. Those after a `pmu` line belong to that PMU. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "scripted.h"

struct script script;

static void *grow(void *items, size_t count, size_t size)
{
	char *grown = realloc(items, (count + 1) * size);

	if (!grown)
		abort();
	memset(grown + count * size, 0, size);
	return grown;
}

static uint64_t integer(char **line)
{
	return strtoull(strsep(line, " "), NULL, 0);
}

static double decimal(char **line)
{
	return strtod(strsep(line, " "), NULL);
}

/* A list such as 0-3,8. */
static cpu_set_t cpus(char **line)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	for (char *list = strsep(line, " "); *list; list += *list == ',') {
		long first = strtol(list, &list, 10);
		long last = *list == '-' ? strtol(list + 1, &list, 10) : first;

		for (long cpu = first; cpu <= last; cpu++)
			CPU_SET(cpu, &set);
	}
	return set;
}

static void read_machine(char *line)
{
	script.real_types = integer(&line);
	script.real_cpus = cpus(&line);
	script.privileged = integer(&line);
	script.threads_always_run = integer(&line);
	for (int cpu = 0; line && cpu < MAX_CPUS; cpu++) {
		script.socket_cpu[cpu] = (int)integer(&line);
		CPU_SET(cpu, &script.cpus);
	}
}

static void read_pmu(char *line)
{
	script.pmus = grow(script.pmus, script.pmu_count, sizeof(*script.pmus));

	struct pmu *pmu = &script.pmus[script.pmu_count++];

	pmu->type = integer(&line);
	pmu->kind = integer(&line);
	pmu->honesty = integer(&line);
	pmu->cpus = cpus(&line);
	pmu->config_bits = integer(&line);
	pmu->config1_bits = integer(&line);
	pmu->watchdog_counters = integer(&line);
	pmu->max_precise = (int)integer(&line);
	pmu->refusal = (int)integer(&line);
	pmu->has_slots = integer(&line);
	pmu->loads_need_aux = integer(&line);
	pmu->task_share = decimal(&line);
	snprintf(pmu->name, sizeof(pmu->name), "%s", line);
}

static void read_rule(struct rules *rules, char *line)
{
	rules->items = grow(rules->items, rules->count, sizeof(*rules->items));

	struct rule *rule = &rules->items[rules->count++];

	rule->mask = integer(&line);
	rule->first = integer(&line);
	rule->last = integer(&line);
	rule->value = integer(&line);
}

static void read_rate(struct pmu *pmu, char *line)
{
	pmu->rates = grow(pmu->rates, pmu->rate_count, sizeof(*pmu->rates));

	struct rate *rate = &pmu->rates[pmu->rate_count++];

	rate->any_config = *line == '*';
	rate->config = integer(&line);
	rate->any_config1 = *line == '*';
	rate->config1 = integer(&line);
	rate->cpus = cpus(&line);
	rate->from_s = decimal(&line);
	rate->per_s = decimal(&line);
}

static void read_spot(struct pmu *pmu, char *line)
{
	pmu->spots = grow(pmu->spots, pmu->spot_count, sizeof(*pmu->spots));

	struct spot *spot = &pmu->spots[pmu->spot_count++];

	spot->config = integer(&line);
	spot->start = integer(&line);
	spot->size = integer(&line);
	spot->address = integer(&line);
	spot->source = integer(&line);
	spot->per_s = decimal(&line);
	script.has_spots = true;
}

static void read_statement(char *line)
{
	const char *word = strsep(&line, " ");
	struct pmu *pmu = script.pmu_count ? &script.pmus[script.pmu_count - 1] : NULL;

	if (strcmp(word, "log") == 0)
		script.log_path = strdup(line);
	else if (strcmp(word, "machine") == 0)
		read_machine(line);
	else if (strcmp(word, "pmu") == 0)
		read_pmu(line);
	else if (pmu && strcmp(word, "generic") == 0)
		read_rule(&pmu->generic, line);
	else if (pmu && strcmp(word, "counters") == 0)
		read_rule(&pmu->counters, line);
	else if (pmu && strcmp(word, "registers") == 0)
		read_rule(&pmu->registers, line);
	else if (pmu && strcmp(word, "rate") == 0)
		read_rate(pmu, line);
	else if (pmu && strcmp(word, "spot") == 0)
		read_spot(pmu, line);
	else
		abort();
}

void script_read(const char *path)
{
	FILE *file = path ? fopen(path, "re") : NULL;
	char *line = NULL;
	size_t size = 0;

	if (!file)
		abort();
	while (getline(&line, &size, file) > 0) {
		line[strcspn(line, "\n")] = '\0';
		read_statement(line);
	}
	free(line);
	fclose(file);
}

bool rule_matches(const struct rule *rule, uint64_t config)
{
	return (config & rule->mask) >= rule->first && (config & rule->mask) <= rule->last;
}

const struct rule *rule_find(const struct rules *rules, uint64_t config)
{
	for (size_t i = 0; i < rules->count; i++)
		if (rule_matches(&rules->items[i], config))
			return &rules->items[i];
	return NULL;
}
