#include "collect/counters/stock.h"

#include <errno.h>

#include "base/cpus.h"
#include "collect/perf/event.h"

/* Of a CPU that is not known. A trial finds out if there are fewer. */
#define ASSUMED_COUNTERS 6

/* Intel's encodings of what its fixed counters count, and of the metrics beside slots. */
#define INTEL_INSTRUCTIONS 0xc0
#define INTEL_CYCLES 0x3c
#define INTEL_REF_CYCLES 0x300
#define INTEL_SLOTS 0x400
#define INTEL_METRIC 0x8000
#define INTEL_METRIC_NUMBER 0xf00

/* Two registers hold offcore responses, and one the front end's or the load latency's filter. */
#define OFFCORE_REGISTERS 0x3
#define FILTER_REGISTER 0x4

static bool is_intel(const struct stock *stock)
{
	return strstr(stock->collection->topology.cpu_id, "GenuineIntel");
}

static bool is_arm(const struct stock *stock)
{
	return strncmp(stock->collection->topology.cpu_id, "0x", strlen("0x")) == 0;
}

uint64_t stock_counters(const struct stock *stock)
{
	const struct cpu_model *model = catalog_model(stock->collection->catalog);
	unsigned count = ASSUMED_COUNTERS;

	if (model)
		count = stock->collection->topology.smt ? model->counters : model->counters_alone;

	uint64_t general = (UINT64_C(1) << count) - 1;

	if (is_intel(stock))
		return general | FIXED_INSTRUCTIONS | FIXED_CYCLES | FIXED_REF_CYCLES | FIXED_SLOTS;
	return is_arm(stock) ? general | FIXED_CYCLES : general;
}

static bool is_generic(const struct perf_event_attr *attr, uint32_t event)
{
	return attr->type == PERF_TYPE_HARDWARE && (uint32_t)attr->config == event;
}

static bool is_offcore(uint64_t config)
{
	uint8_t code = config;

	return code == 0xb7 || code == 0xbb || code == 0x2a || code == 0x2b;
}

static struct plan_event needs_of(const struct stock *stock, const struct stocked_event *event)
{
	const struct perf_event_attr *attr = &event->attr;
	bool is_raw = attr->type != PERF_TYPE_HARDWARE && attr->type != PERF_TYPE_HW_CACHE;
	uint64_t intel_code = is_intel(stock) && is_raw ? attr->config : 0;
	struct plan_event needs = { .counters = event->spec->counters ?: GENERAL_COUNTERS };

	if (is_generic(attr, PERF_COUNT_HW_CPU_CYCLES) || intel_code == INTEL_CYCLES)
		needs.counters = GENERAL_COUNTERS | FIXED_CYCLES;
	else if (is_generic(attr, PERF_COUNT_HW_INSTRUCTIONS) || intel_code == INTEL_INSTRUCTIONS)
		needs.counters = GENERAL_COUNTERS | FIXED_INSTRUCTIONS;
	else if ((is_generic(attr, PERF_COUNT_HW_REF_CPU_CYCLES) && is_intel(stock)) ||
		 intel_code == INTEL_REF_CYCLES)
		needs.counters = FIXED_REF_CYCLES;
	else if (intel_code == INTEL_SLOTS)
		needs.counters = FIXED_SLOTS;
	else if ((intel_code & ~(uint64_t)INTEL_METRIC_NUMBER) == INTEL_METRIC)
		needs.counters = 0;
	else if (intel_code && attr->config1)
		needs.registers = is_offcore(intel_code) ? OFFCORE_REGISTERS : FILTER_REGISTER;
	return needs;
}

/* The others would open without the kernel's share, and count nothing. */
static bool happens_in_user_code(const struct stocked_event *event)
{
	if (event->attr.type != PERF_TYPE_SOFTWARE)
		return event->spec->kind == EVENT_CORE;
	return event->attr.config != PERF_COUNT_SW_CONTEXT_SWITCHES &&
	       event->attr.config != PERF_COUNT_SW_CPU_MIGRATIONS;
}

static const struct event_instance *instance_for(const struct stock *stock,
						 const struct event_spec *spec)
{
	array_each(instance, &spec->instances)
		if (!instance->pmu.is_core || strcmp(instance->pmu.name, stock->core.name) == 0)
			return instance;
	return NULL;
}

static void describe(const struct stock *stock, struct stocked_event *event,
		     const struct event_instance *instance)
{
	char unit[32];

	event->attr = instance->attr;
	event->attr.precise_ip = 0;
	event->attr.freq = 0;
	event->attr.sample_period = 0;
	if (stock->user_only && !event->spec->has_levels && happens_in_user_code(event)) {
		event->attr.exclude_kernel = 1;
		event->attr.exclude_hv = 1;
	}
	event->needs = needs_of(stock, event);

	/* Before Ice Lake, the kernel's top-down events count cycles that stand for several slots.
	 */
	if (instance->pmu.is_core)
		event->factor = (uint64_t)pmu_event_scale(&instance->pmu, event->spec->name, unit,
							  sizeof(unit));
	event->factor = event->factor ?: 1;
}

/* NOLINTBEGIN(misc-no-recursion): an event may need slots, which needs no other */
size_t stock_describe_alone(struct stock *stock, const struct stocked_event *event,
			    struct perf_event_attr attrs[2])
{
	size_t count = 0;

	if (event->spec->kind == EVENT_CORE && !event->needs.counters)
		attrs[count++] = stock_find(stock, "slots")->attr;
	attrs[count++] = event->attr;
	attrs[count - 1].pinned = 0;
	return count;
}

static bool opens(struct stock *stock, struct stocked_event *event, const struct pmu *pmu)
{
	bool is_uncore = event->spec->kind == EVENT_UNCORE;
	struct perf_event_attr attrs[2];
	struct counter_group group;
	size_t count = stock_describe_alone(stock, event, attrs);

	attrs[0].enable_on_exec = 1; /* which keeps it from starting */

	int rc = counter_group_open(&group, attrs, count, is_uncore ? PERF_ANY_THREAD : PERF_SELF,
				    is_uncore ? cpus_first(&pmu->cpus) : PERF_ANY_CPU,
				    &event->why_not);

	counter_group_close(&group);
	if (rc == -ENOENT || rc == -ENODEV || rc == -EOPNOTSUPP || rc == -EINVAL)
		error_set(&event->why_not, -rc, "the kernel does not count %s on this CPU",
			  event->spec->name);
	return rc == 0;
}

static void examine(struct stock *stock, struct stocked_event *event, const struct event_spec *spec)
{
	const struct event_instance *instance = instance_for(stock, spec);

	event->spec = spec;
	if (spec->kind == EVENT_CORE && stock->refused) {
		event->why_not = stock->refusal;
	} else if (!spec->instances.count) {
		event->why_not = spec->absence;
	} else if (!instance) {
		error_set(&event->why_not, ENOENT, "%s has no event %s", stock->core.name,
			  spec->name);
	} else {
		describe(stock, event, instance);
		event->usable = opens(stock, event, &instance->pmu);
	}
}

struct stocked_event *stock_find(struct stock *stock, const char *name)
{
	struct stocked_event *event =
		table_get(&stock->events, name, strlen(name) + 1, sizeof(*event));
	struct error why;

	if (event->spec)
		return event;

	int rc = event_specs_parse(&event->own_spec, name, stock->collection->catalog, &why);
	struct event_spec *spec = array_slot(&event->own_spec, 0);

	if (rc < 0) {
		spec->absence = why;
		error_remedy(&spec->absence, "load this CPU's events too, with --metrics PATH");
	}
	*stpncpy(spec->name, name, sizeof(spec->name) - 1) = '\0';
	examine(stock, event, spec);
	return event;
}
/* NOLINTEND(misc-no-recursion) */

struct stocked_event *stock_adopt(struct stock *stock, const struct event_spec *spec)
{
	uintptr_t key[] = { 0, (uintptr_t)spec }; /* which no name can be */
	struct stocked_event *event = table_get(&stock->events, key, sizeof(key), sizeof(*event));

	if (!event->spec)
		examine(stock, event, spec);
	return event;
}

void stock_refuse(struct stock *stock, const struct error *why)
{
	stock->refused = true;
	stock->refusal = *why;
	table_each(struct stocked_event, event, &stock->events) {
		if (event->spec->kind != EVENT_CORE)
			continue;
		event->usable = false;
		event->why_not = stock->refusal;
	}
}

void stock_free(struct stock *stock)
{
	table_each(struct stocked_event, event, &stock->events)
		event_specs_free(&event->own_spec);
	table_free(&stock->events);
}
