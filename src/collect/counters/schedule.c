#include "collect/counters/schedule.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "collect/counters/arrange.h"
#include "collect/perf/event.h"
#include "collect/settings.h"

struct scheduler {
	struct schedule *schedule;
	struct uncore *uncore;
	struct collection *collection;
	struct wishes *wishes;
	bool has_totals;
	bool is_hybrid;
	struct table added;   /* by name, the events that all types of core share */
	struct table counted; /* the requested events that some type of core counts */
};

static bool is_new(struct table *set, const char *name)
{
	size_t count = table_count(set);

	table_get(set, name, strlen(name), 1);
	return table_count(set) > count;
}

static struct scheduled_group *add_group(struct scheduler *scheduler,
					 const struct planned_group *planned, enum reach reach)
{
	struct scheduled_group *group = array_push(&scheduler->schedule->groups);

	group->reach = reach;
	group->count = planned->count;
	for (size_t i = 0; i < planned->count; i++) {
		group->attrs[i] = stocked(planned->events[i])->attr;
		group->attrs[i].pinned = i == 0 && planned->pinned;
		group->attrs[i].exclusive &= i == 0;
		group->attrs[i].inherit = reach == REACH_PROGRAM;
		group->factors[i] = stocked(planned->events[i])->factor;
	}
	return group;
}

static struct scheduled_group *add_recorded(struct scheduler *scheduler, const char *pmu,
					    const struct planned_group *planned, enum reach reach)
{
	struct scheduled_group *group = add_group(scheduler, planned, reach);
	bool requested = planned->owner >= FOR_REQUESTED, user_only = true;
	struct arena arena = { 0 };
	const char *names = "";

	for (size_t i = 0; i < planned->count; i++) {
		const struct event_spec *spec = stocked(planned->events[i])->spec;

		names = arena_printf(&arena, "%s%s%s", names, i ? "\n" : "",
				     requested ? spec->spelling : spec->name);
		user_only &= group->attrs[i].exclude_kernel;
	}
	group->id = ++scheduler->collection->counter_group_ids;

	struct record record = {
		.type = RECORD_COUNTER_GROUP,
		.time_ns = clock_now_ns(),
		.counter_group = { group->id, pmu, names,
				   (requested ? COUNTER_GROUP_REQUESTED : 0) |
					   (user_only ? COUNTER_GROUP_USER_ONLY : 0) },
	};

	writer_put(scheduler->collection->writer, &record);
	arena_free(&arena);
	return group;
}

static enum reach reach_of(const struct scheduler *scheduler, const struct planned_group *planned)
{
	return scheduler->has_totals && planned->owner != FOR_METRICS ? REACH_PROGRAM : REACH_PART;
}

/*
 * A thread's group is enabled while the thread runs on any type of core. Scaling by that would
 * count the other type's time as this one's. A pinned event runs for exactly this type's.
 */
static void add_timekeeper(struct scheduler *scheduler, struct stock *stock, enum reach reach)
{
	struct planned_group timekeeper = { { &stock_find(stock, "instructions")->needs },
					    .count = 1,
					    .pinned = true };

	add_group(scheduler, &timekeeper, reach);
}

static void add_planned(struct scheduler *scheduler, struct arrangement *arrangement,
			enum reach reach)
{
	const struct pmu *core = &arrangement->stock.core;

	if (arrangement->is_timed && arrangement->plan.groups.count)
		add_timekeeper(scheduler, &arrangement->stock, reach);
	array_each(planned, &arrangement->plan.groups) {
		if (reach_of(scheduler, planned) != reach)
			continue;

		struct scheduled_group *group = add_recorded(
			scheduler, scheduler->is_hybrid ? core->name : "", planned, reach);

		group->is_timed = arrangement->is_timed;
		if (scheduler->is_hybrid)
			group->cpus = core->cpus;
		scheduler->schedule->has_hardware = true;
	}
}

static void note_uncounted(struct scheduler *scheduler, const struct stocked_event *event)
{
	char what[2 * EVENT_NAME_BYTES];

	snprintf(what, sizeof(what), "event %s", event->spec->spelling);
	source_unavailable(scheduler->collection, what, 0, &event->why_not);
}

static void add_uncore(struct scheduler *scheduler, struct stocked_event *event, bool requested)
{
	const struct event_spec *spec = event->spec;
	char *kind = alloc_string(spec->instances.items[0].pmu.name);
	char *terms = alloc_printf("config=%llu,config1=%llu,config2=%llu", event->attr.config,
				   event->attr.config1, event->attr.config2);
	size_t length = strlen(kind);

	while (spec->instances.count > 1 && length && strchr("_0123456789", kind[length - 1]))
		kind[--length] = '\0';
	if (strcmp(kind, "uncore_cha") == 0)
		settings_put(scheduler->collection->writer, SETTING_CHAS, "%zu",
			     spec->instances.count);
	scheduler->uncore->flags = requested ? COUNTER_GROUP_REQUESTED : 0;
	if (uncore_add(scheduler->uncore, scheduler->collection, kind,
		       &(struct uncore_event){ requested ? spec->spelling : spec->name, terms }, 1,
		       &event->why_not) < 0)
		note_uncounted(scheduler, event);
	free(terms);
	free(kind);
}

/* These take no counter, so a thread can have its own beside the program's. */
static void flush_software(struct scheduler *scheduler, struct planned_group *group)
{
	if (group->count && reach_of(scheduler, group) == REACH_PROGRAM)
		add_recorded(scheduler, "", group, REACH_PROGRAM);
	if (group->count)
		add_recorded(scheduler, "", group, REACH_PART);
	group->count = 0;
}

/* Those of one PMU share a group, and so a read. */
static void add_others(struct scheduler *scheduler, const plan_events *events, enum purpose purpose)
{
	struct planned_group group = { .owner = purpose };

	array_each(other, events) {
		struct stocked_event *event = stocked(*other);

		if (event->spec->kind == EVENT_UNCORE) {
			add_uncore(scheduler, event, purpose == FOR_REQUESTED);
			continue;
		}
		if (group.count == GROUP_MAX_EVENTS ||
		    (group.count && stocked(group.events[0])->attr.type != event->attr.type))
			flush_software(scheduler, &group);
		group.events[group.count++] = *other;
	}
	flush_software(scheduler, &group);
}

static void add_shared(struct scheduler *scheduler, struct arrangement *arrangement, bool is_last)
{
	plan_events events = { 0 };

	array_each(spec, &scheduler->wishes->events) {
		const struct stocked_event *event = stock_adopt(&arrangement->stock, spec);

		if (!event->usable && is_last && is_new(&scheduler->counted, spec->spelling))
			note_uncounted(scheduler, event);
		else if (event->usable && is_new(&scheduler->counted, spec->spelling) &&
			 spec->kind != EVENT_CORE)
			*array_push(&events) = &event->needs;
	}
	add_others(scheduler, &events, FOR_REQUESTED);
	events.count = 0;
	array_each(other, &arrangement->others)
		if (is_new(&scheduler->added, stocked(*other)->spec->name))
			*array_push(&events) = *other;
	add_others(scheduler, &events, FOR_METRICS);
	array_free(&events);
}

/*
 * Finds out whether the kernel's share may be counted. The event is left open, since the kernel
 * sets up the PMU for its first event, and would do so again for each that is tried.
 */
static int open_first_event(struct stock *stock)
{
	struct perf_event_attr attr = { .size = sizeof(attr), .disabled = 1 };
	struct error why;

	if (strcmp(stock->core.name, "cpu_atom") == 0)
		attr.config = (uint64_t)stock->core.type << PMU_TYPE_SHIFT;

	int fd = perf_event_open(&attr, PERF_SELF, PERF_ANY_CPU, &why);

	if (fd == -EACCES || fd == -EPERM) {
		stock->user_only = true;
		attr.exclude_kernel = attr.exclude_hv = 1;

		struct error refusal = why;

		fd = perf_event_open(&attr, PERF_SELF, PERF_ANY_CPU, &why);
		if (fd >= 0)
			source_unavailable(stock->collection, "counts in the kernel", 0, &refusal);
	}
	if (fd == -ENOENT || fd == -ENODEV || fd == -EOPNOTSUPP) {
		error_set(&why, ENOENT, "this machine offers no PMU, which IPC and top-down need");
		error_remedy(&why, "in a virtual machine, have the host expose the PMU");
	}
	if (fd < 0)
		stock_refuse(stock, &why);
	return fd;
}

static void add_core_type(struct scheduler *scheduler, const struct pmu *core, bool is_last)
{
	struct collection *collection = scheduler->collection;
	struct arrangement arrangement = {
		.stock = { .collection = collection, .core = *core },
		.wishes = scheduler->wishes,
		.has_totals = scheduler->has_totals,
		.is_timed = scheduler->is_hybrid && target_is_program(collection->target),
	};
	int fd = open_first_event(&arrangement.stock);

	arrange(&arrangement);
	if (fd >= 0)
		close(fd);
	if (arrangement.stock.refused)
		source_unavailable(collection, WHAT_COUNTERS, 0, &arrangement.stock.refusal);
	if (scheduler->has_totals)
		add_planned(scheduler, &arrangement, REACH_PROGRAM);
	add_planned(scheduler, &arrangement, REACH_PART);
	add_shared(scheduler, &arrangement, is_last);
	arrangement_free(&arrangement);
}

void schedule_make(struct schedule *schedule, struct uncore *uncore, struct wishes *wishes,
		   struct collection *collection, bool has_totals)
{
	struct scheduler scheduler = { schedule, uncore, collection, wishes,
				       .has_totals = has_totals };
	pmu_list cores = { 0 };

	pmus_find_core(&cores);
	scheduler.is_hybrid = cores.count > 1;
	(void)array_slot(&cores, 0);
	array_each(core, &cores)
		add_core_type(&scheduler, core, core + 1 == cores.items + cores.count);
	wishes_describe(wishes, collection, schedule->has_hardware);
	array_free(&cores);
	table_free(&scheduler.added);
	table_free(&scheduler.counted);
}

size_t schedule_descriptors(const struct schedule *schedule, enum reach reach)
{
	size_t count = 0;

	array_each(group, &schedule->groups)
		count += group->reach == reach ? group->count : 0;
	return count;
}

void schedule_free(struct schedule *schedule)
{
	array_free(&schedule->groups);
}
