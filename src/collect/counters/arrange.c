/*
 * How many counters are free cannot be looked up: a hypervisor may pass on fewer, and others may
 * hold some. So a plan is tried, and if a group never runs, made again for one counter fewer.
 */
#include "collect/counters/arrange.h"

#include <math.h>

#include "base/file.h"
#include "collect/counters/trial.h"

/* A group of ours is pinned only if it leaves this many general counters to the others. */
#define COUNTERS_LEFT_UNPINNED 4

static const struct plan_event unseen_tenant = { .counters = GENERAL_COUNTERS };

static bool can_count(void *stock, const char *event)
{
	return stock_find(stock, event)->usable;
}

static bool counts_whole_cores(const struct collection *collection)
{
	const struct target *target = collection->target;

	array_each(cpu, &collection->topology.cpus)
		if (!CPU_ISSET(cpu->cpu, &target->cpus) != !CPU_ISSET(cpu->core, &target->cpus))
			return false;
	return !target_is_program(target);
}

static void add_once(plan_events *events, const struct stocked_event *event)
{
	array_each(other, events)
		if (*other == &event->needs)
			return;
	*array_push(events) = &event->needs;
}

static void add_if_usable(plan_events *events, struct stock *stock, const char *name)
{
	if (can_count(stock, name))
		add_once(events, stock_find(stock, name));
}

static void list_events(struct stock *stock, const struct metric *metric, event_names *names)
{
	const struct collection *collection = stock->collection;
	const struct metric_inputs inputs = {
		.facts = { collection->topology.smt, counts_whole_cores(collection), NAN, NAN, NAN,
			   NAN, NAN, NAN },
		.has_event = can_count,
		.context = stock,
	};

	metric_events(collection->catalog, metric, &inputs, names);
}

/* Why it cannot be measured, or NULL. A node means nothing without those above it. */
static const struct error *obstacle_to(struct stock *stock, const struct metric *metric)
{
	const struct error *why = NULL;
	event_names names = { 0 };

	for (unsigned above = metric->level; metric; above--) {
		list_events(stock, metric, &names);
		metric = above > 1 && metric->parent
				 ? catalog_metric(stock->collection->catalog, metric->parent)
				 : NULL;
	}
	array_each(name, &names)
		if (!why && !can_count(stock, *name))
			why = &stock_find(stock, *name)->why_not;
	array_free(&names);
	return why;
}

/* Appends those of the metric's events that take a counter, if all can be counted. */
static void gather(struct arrangement *arrangement, const struct metric *metric,
		   plan_events *events)
{
	event_names names = { 0 };

	if (!obstacle_to(&arrangement->stock, metric))
		list_events(&arrangement->stock, metric, &names);
	array_each(name, &names) {
		const struct stocked_event *event = stock_find(&arrangement->stock, *name);

		add_once(event->spec->kind == EVENT_CORE ? events : &arrangement->others, event);
	}
	array_free(&names);
}

/* The metrics beside slots cost no counter, so those of deeper levels go with level 1. */
static void gather_level_1(struct arrangement *arrangement, plan_events *level_1)
{
	array_each(wish, &arrangement->wishes->metrics) {
		plan_events events = { 0 };

		gather(arrangement, wish->metric, &events);
		array_each(event, &events)
			if (wish->metric->level == 1 || !(*event)->counters)
				add_once(level_1, stocked(*event));
		array_free(&events);
	}
}

static void place_metrics(struct arrangement *arrangement, bool of_level_1)
{
	array_each(wish, &arrangement->wishes->metrics) {
		plan_events events = { 0 };

		if ((wish->metric->level == 1) == of_level_1)
			gather(arrangement, wish->metric, &events);
		group_plan_place(&arrangement->plan, &events, FOR_METRICS);
		array_free(&events);
	}
}

static void place_requested(struct arrangement *arrangement, bool those_pinned)
{
	const event_specs *specs = &arrangement->wishes->events;
	plan_events events = { 0 };

	array_each(spec, specs) {
		const struct stocked_event *event = stock_adopt(&arrangement->stock, spec);
		bool is_last = spec + 1 == specs->items + specs->count;

		if (event->usable && spec->kind == EVENT_CORE)
			add_once(&events, event);
		if (spec->group && !is_last && spec[1].group == spec->group)
			continue;

		unsigned owner = FOR_REQUESTED + spec->group;
		bool is_due = events.count && stocked(events.items[0])->attr.pinned == those_pinned;

		if (is_due &&
		    !(those_pinned && group_plan_pin(&arrangement->plan, &events, owner, 0)))
			group_plan_place(&arrangement->plan, &events, owner);
		events.count = 0;
	}
	array_free(&events);
}

/* Pinning takes counters from the rest, so nothing of ours is pinned beside the user's events. */
static bool pin(struct arrangement *arrangement, const plan_events *events, enum purpose purpose)
{
	array_each(spec, &arrangement->wishes->events)
		if (spec->kind == EVENT_CORE)
			return false;
	return group_plan_pin(&arrangement->plan, events, purpose, COUNTERS_LEFT_UNPINNED);
}

/* Groups take their first turns in this order, which matters to a program that is soon over. */
static void make_plan(struct arrangement *arrangement, plan_events *level_1)
{
	struct stock *stock = &arrangement->stock;
	struct group_plan *plan = &arrangement->plan;
	plan_events basics = { 0 };
	bool lacks_cycles = true;

	gather_level_1(arrangement, level_1);
	add_if_usable(&basics, stock, "cycles");
	add_if_usable(&basics, stock, "instructions");

	/* Other groups need cycles of their own, so level 1 is pinned only if it does without. */
	array_each(event, level_1)
		lacks_cycles &= *event != plan->cycles;

	/* Pinned totals are exact, but must not crowd out a level 1 that has to take turns. */
	bool level_1_is_safe =
		!level_1->count || (lacks_cycles && pin(arrangement, level_1, FOR_METRICS));
	bool totals_placed = !arrangement->has_totals ||
			     (level_1_is_safe && pin(arrangement, &basics, FOR_TOTALS));

	place_requested(arrangement, true);
	place_requested(arrangement, false);
	if (!totals_placed)
		group_plan_place(plan, &basics, FOR_TOTALS);
	group_plan_keep_together(plan, level_1, FOR_METRICS);
	place_metrics(arrangement, true);
	add_if_usable(&basics, stock, "ref-cycles");
	group_plan_place(plan, &basics, FOR_METRICS);
	place_metrics(arrangement, false);
	if (basics.count && !can_count(stock, "ref-cycles")) {
		add_if_usable(&arrangement->others, stock, "aperf");
		add_if_usable(&arrangement->others, stock, "mperf");
	}
	array_free(&basics);
}

/* Events of ours that are pinned, and that the plan does not list. */
static void list_guests(struct arrangement *arrangement, plan_events *guests)
{
	struct stock *stock = &arrangement->stock;

	if (stock->refused)
		return;
	if (stock->collection->options.sample_hz)
		*array_push(guests) = &stock_find(stock, "cycles")->needs;
	for (int i = 0; i < arrangement->is_timed * (1 + arrangement->has_totals); i++)
		*array_push(guests) = &stock_find(stock, "instructions")->needs;
}

static void start_plan(struct arrangement *arrangement, const plan_events *guests, int unseen)
{
	struct stock *stock = &arrangement->stock;
	struct group_plan *plan = &arrangement->plan;
	long watchdog = 0;

	group_plan_free(plan);
	arrangement->others.count = 0;
	plan->counters = stock_counters(stock);
	plan->cycles = &stock_find(stock, "cycles")->needs;
	plan->slots = can_count(stock, "slots") ? &stock_find(stock, "slots")->needs : NULL;
	array_each(guest, guests)
		*array_push(&plan->tenants) = *guest;
	file_read_number(&watchdog, "/proc/sys/kernel/nmi_watchdog");
	if (watchdog)
		*array_push(&plan->tenants) = plan->cycles;
	while (unseen--)
		*array_push(&plan->tenants) = &unseen_tenant;
}

static void plan_until_it_runs(struct arrangement *arrangement, bool can_try)
{
	struct stock *stock = &arrangement->stock;
	int general = __builtin_popcountll(stock_counters(stock) & GENERAL_COUNTERS);
	plan_events guests = { 0 }, level_1 = { 0 };

	list_guests(arrangement, &guests);
	for (int unseen = 0; unseen <= general;) {
		bool blamed;

		level_1.count = 0;
		start_plan(arrangement, &guests, unseen);
		make_plan(arrangement, &level_1);
		if (!can_try)
			break;
		if (!trial_of_plan(stock, &arrangement->plan, &guests, &blamed))
			unseen += !blamed;
		else if (trial_believes(&level_1, &arrangement->disbelief))
			break;
	}
	array_free(&guests);
	array_free(&level_1);
}

static void mark_measured(struct arrangement *arrangement)
{
	array_each(wish, &arrangement->wishes->metrics) {
		const struct error *why = obstacle_to(&arrangement->stock, wish->metric);

		if (!why)
			wish->measured = true;
		else if (wish->metric->level && *arrangement->disbelief.message)
			wish->why = arrangement->disbelief;
		else
			wish->why = *why;
	}
}

void arrange(struct arrangement *arrangement)
{
	struct stock *stock = &arrangement->stock;
	cpu_set_t usual_cpus;
	bool can_try = trial_enter(stock, &usual_cpus);

	if (can_try && !stock->refused)
		trial_of_basics(stock);
	plan_until_it_runs(arrangement, can_try);
	trial_leave(stock, &usual_cpus);
	mark_measured(arrangement);
}

void arrangement_free(struct arrangement *arrangement)
{
	group_plan_free(&arrangement->plan);
	array_free(&arrangement->others);
	stock_free(&arrangement->stock);
}
