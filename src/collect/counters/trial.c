#include "collect/counters/trial.h"

#include <errno.h>

#include "collect/perf/event.h"

#define ROUNDS 10000
#define ASK_THE_HOST "in a virtual machine, have the host expose the whole PMU"

typedef ARRAY(struct counter_group) open_groups;

static bool is_one_of_several(const struct stock *stock)
{
	return *stock->core.name && strcmp(stock->core.name, "cpu") != 0;
}

bool trial_enter(const struct stock *stock, cpu_set_t *usual_cpus)
{
	cpu_set_t cpus;

	sched_getaffinity(0, sizeof(*usual_cpus), usual_cpus);
	CPU_AND(&cpus, usual_cpus, &stock->core.cpus);
	return !is_one_of_several(stock) || sched_setaffinity(0, sizeof(cpus), &cpus) == 0;
}

void trial_leave(const struct stock *stock, const cpu_set_t *usual_cpus)
{
	if (is_one_of_several(stock))
		sched_setaffinity(0, sizeof(*usual_cpus), usual_cpus);
}

/*
 * Pinned, a group is on the PMU at once or never, so there is no turn to wait for. It stays open
 * if there is a list to keep it in.
 */
static bool runs(struct perf_event_attr *attrs, size_t count, struct group_reading *reading,
		 open_groups *kept)
{
	struct counter_group group;
	struct error ignored;

	for (size_t i = 0; i < count; i++)
		attrs[i].pinned = i == 0;
	if (counter_group_open(&group, attrs, count, PERF_SELF, PERF_ANY_CPU, &ignored) < 0)
		return false;
	for (volatile int round = 0; round < ROUNDS; round++)
		continue;

	bool ran = counter_group_read(&group, reading) == 0 && reading->running_ns;

	if (ran && kept)
		*array_push(kept) = group;
	else
		counter_group_close(&group);
	return ran;
}

static void forget_counts(const struct planned_group *group)
{
	for (size_t i = 0; i < group->count; i++)
		stocked(group->events[i])->trial_count = 0;
}

/* An event keeps the count of the first group that has it, which for level 1 is its own. */
static bool group_runs(const struct planned_group *group, open_groups *kept)
{
	struct perf_event_attr attrs[GROUP_MAX_EVENTS];
	struct group_reading reading;

	for (size_t i = 0; i < group->count; i++)
		attrs[i] = stocked(group->events[i])->attr;
	if (!runs(attrs, group->count, &reading, kept))
		return false;
	for (size_t i = 0; i < group->count; i++)
		if (!stocked(group->events[i])->trial_count)
			stocked(group->events[i])->trial_count = reading.values[i];
	return true;
}

static void explain_no_turn(struct error *why, const char *what)
{
	error_set(why, EBUSY, "%s can be opened, but never found a free counter", what);
	error_remedy(why, "stop other profilers, or free the NMI watchdog's counter: sudo sysctl "
			  "kernel.nmi_watchdog=0");
}

static bool branches_count_the_same(struct stock *stock)
{
	struct perf_event_attr attrs[] = { stock_find(stock, "instructions")->attr,
					   stock_find(stock, "branches")->attr };
	struct group_reading reading;

	return stock_find(stock, "branches")->usable &&
	       runs(attrs, LENGTH(attrs), &reading, NULL) && reading.values[0] == reading.values[1];
}

void trial_of_basics(struct stock *stock)
{
	struct stocked_event *cycles = stock_find(stock, "cycles");
	struct stocked_event *instructions = stock_find(stock, "instructions");
	struct planned_group group = { { &cycles->needs, &instructions->needs }, .count = 2 };
	struct error why;

	if (!group_runs(&group, NULL)) {
		explain_no_turn(&why, "cycles and instructions");
		stock_refuse(stock, &why);
		return;
	}
	if (!cycles->trial_count || !instructions->trial_count)
		error_set(&why, EIO, "the counters open, but counted 0 %s in a busy loop",
			  cycles->trial_count ? "instructions" : "cycles");
	else if (cycles->trial_count == instructions->trial_count && branches_count_the_same(stock))
		error_set(&why, EIO, "the counters open, but all count the same");
	else
		return;
	error_remedy(&why, ASK_THE_HOST);
	stock_refuse(stock, &why);
}

static bool blame_members(struct stock *stock, const struct planned_group *group)
{
	bool blamed = false;

	for (size_t i = 0; i < group->count; i++) {
		struct stocked_event *event = stocked(group->events[i]);
		struct perf_event_attr attrs[2];
		struct group_reading reading;

		if (runs(attrs, stock_describe_alone(stock, event, attrs), &reading, NULL))
			continue;
		explain_no_turn(&event->why_not, event->spec->name);
		event->usable = false;
		blamed = true;
	}
	return blamed;
}

static void close_from(open_groups *kept, size_t first)
{
	while (kept->count > first)
		counter_group_close(&kept->items[--kept->count]);
}

bool trial_of_plan(struct stock *stock, const struct group_plan *plan, const plan_events *guests,
		   bool *blamed)
{
	const struct planned_group *failed = NULL;
	open_groups kept = { 0 };

	array_each(guest, guests)
		group_runs(&(struct planned_group){ { *guest }, .count = 1 }, &kept);

	size_t guest_count = kept.count;

	array_each(group, &plan->groups)
		forget_counts(group);
	array_each(group, &plan->groups)
		if (!failed && !group_runs(group, group->pinned ? &kept : NULL))
			failed = group;
	close_from(&kept, guest_count);
	*blamed = failed && blame_members(stock, failed);
	close_from(&kept, 0);
	array_free(&kept);
	return !failed;
}

/* Where there are metrics beside slots, the other events only correct them. */
static bool is_telling(const struct plan_event *event, bool has_metrics)
{
	return has_metrics ? !event->counters : !(event->counters & ~GENERAL_COUNTERS);
}

bool trial_believes(const plan_events *level_1, struct error *why)
{
	const struct stocked_event *first = NULL;
	bool has_metrics = false, several = false;

	array_each(event, level_1)
		has_metrics |= !(*event)->counters;
	array_each(event, level_1) {
		if (!is_telling(*event, has_metrics))
			continue;
		first = first ?: stocked(*event);
		several |= stocked(*event) != first;
		if (stocked(*event)->trial_count != first->trial_count)
			return true;
	}
	if (!several)
		return true;
	error_set(why, EIO, "the top-down events open, but all counted %s in a busy loop",
		  first->trial_count ? "the same" : "0");
	error_remedy(why, ASK_THE_HOST);
	array_each(event, level_1) {
		struct stocked_event *liar = stocked(*event);

		if (!is_telling(*event, has_metrics))
			continue;
		liar->usable = false;
		liar->why_not = *why;
	}
	return false;
}
