/* What the kernel checks when an event is opened. */
#include <errno.h>

#include "scripted.h"

#define EVENT_AND_UMASK 0xffff
#define INTEL_ANY_THREAD (1ULL << 21)
#define SLOTS 0x0400
#define FIRST_METRIC 0x8000
#define LAST_METRIC 0x8700
#define LOAD_LATENCY 0x01cd
#define LOADS_AUX 0x8203

static bool is_generic(uint32_t type)
{
	return type == PERF_TYPE_HARDWARE || type == PERF_TYPE_HW_CACHE;
}

static const struct pmu *find_pmu(const struct event *event)
{
	uint32_t type = event->attr.type;

	if (is_generic(type))
		type = event->attr.config >> 32 ?: PERF_TYPE_RAW;
	for (size_t i = 0; i < script.pmu_count; i++)
		if (script.pmus[i].type == type)
			return &script.pmus[i];
	/* Arm's PMUs have a type of their own, and take the common types as well. */
	for (size_t i = 0; type == PERF_TYPE_RAW && i < script.pmu_count; i++)
		if (script.pmus[i].kind == CORE)
			return &script.pmus[i];
	return NULL;
}

static bool excludes(const struct perf_event_attr *attr)
{
	return attr->exclude_user || attr->exclude_kernel || attr->exclude_hv ||
	       attr->exclude_idle || attr->exclude_host || attr->exclude_guest;
}

static bool is_metric(uint64_t config)
{
	config &= EVENT_AND_UMASK;
	return (config & 0xff) == 0 && config >= FIRST_METRIC && config <= LAST_METRIC;
}

static int check_slots(const struct event *event)
{
	const struct event *leader = event->leader;

	if (!is_metric(event->config) && (event->config & EVENT_AND_UMASK) != SLOTS)
		return 0;
	if (event->attr.config1 || event->attr.config2 || event->config & ~EVENT_AND_UMASK)
		return EINVAL;
	if (!is_metric(event->config))
		return 0;
	if (event->attr.sample_period || leader->attr.sample_period)
		return EINVAL;
	return leader->pmu == event->pmu && leader->config == SLOTS ? 0 : EINVAL;
}

static bool lacks_aux(const struct event *event)
{
	if (!event->pmu->loads_need_aux || (event->config & EVENT_AND_UMASK) != LOAD_LATENCY ||
	    !(event->attr.sample_type & PERF_SAMPLE_DATA_SRC))
		return false;
	for (const struct event *member = event->leader; member; member = member->next_member)
		if (member->config == LOADS_AUX)
			return false;
	return true;
}

static int check_core(const struct event *event)
{
	const struct pmu *pmu = event->pmu;

	if (event->cpu >= 0 && !CPU_ISSET(event->cpu, &pmu->cpus))
		return ENOENT;
	if (event->attr.precise_ip > pmu->max_precise)
		return EOPNOTSUPP;
	if (event->attr.precise_ip && !event->attr.sample_period)
		return EINVAL;
	if (event->config & INTEL_ANY_THREAD && !script.privileged)
		return EACCES;
	if (lacks_aux(event))
		return ENODATA;
	return pmu->has_slots ? check_slots(event) : 0;
}

/* The kernel drops bits outside the format in silence; a test is better served by a refusal. */
static int check_others(const struct event *event)
{
	const struct perf_event_attr *attr = &event->attr;
	const struct pmu *pmu = event->pmu;

	if (excludes(attr) || attr->config & ~pmu->config_bits ||
	    attr->config1 & ~pmu->config1_bits)
		return EINVAL;
	if (attr->sample_period && pmu->kind != SAMPLER)
		return EINVAL;
	if (pmu->kind != UNCORE)
		return 0;
	if (event->cpu < 0 || event->tid != -1)
		return EINVAL;
	return CPU_ISSET(event->cpu, &pmu->cpus) ? 0 : ENODEV;
}

static int check_group(const struct event *event)
{
	for (const struct event *member = event->leader; member; member = member->next_member)
		if (member->pmu && member->pmu != event->pmu && member->pmu->kind != MSR &&
		    event->pmu->kind != MSR)
			return EINVAL;
	return group_fits_alone(event->leader, event) ? 0 : EINVAL;
}

static int check_any_event(const struct event *event)
{
	const struct event *leader = event->leader;

	if (event->cpu == -1 ? event->tid == -1 : !CPU_ISSET(event->cpu, &script.cpus))
		return EINVAL;
	if (!script.privileged && (event->tid == -1 || !event->attr.exclude_kernel))
		return EACCES;
	if (leader == event)
		return 0;
	if (leader->leader != leader || leader->tid != event->tid || leader->cpu != event->cpu)
		return EINVAL;
	return event->attr.pinned || event->attr.exclusive ? EINVAL : 0;
}

static int translate(struct event *event)
{
	const struct perf_event_attr *attr = &event->attr;

	event->config = attr->config & event->pmu->config_bits;
	if (!is_generic(attr->type))
		return 0;

	const struct rule *rule = rule_find(&event->pmu->generic,
					    (uint64_t)attr->type << 32 | (uint32_t)attr->config);

	if (!rule)
		return ENOENT;
	event->config = rule->value;
	return 0;
}

int event_admit(struct event *event)
{
	bool is_real = has_bit(script.real_types, event->attr.type);

	event->pmu = is_real ? NULL : find_pmu(event);

	int untranslated = event->pmu ? translate(event) : ENOENT;
	int code = check_any_event(event);

	if (code || is_real)
		return code;
	if (!event->pmu || untranslated)
		return ENOENT;
	if (event->pmu->refusal)
		return event->pmu->refusal;
	code = event->pmu->kind == CORE ? check_core(event) : check_others(event);
	return code ?: check_group(event);
}
