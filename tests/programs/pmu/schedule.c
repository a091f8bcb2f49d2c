/*
 * Which groups get counters. The kernel places pinned groups, then the others in turn until one
 * does not fit, and rotates the list on every tick. A share here is the mean over all rotations.
 */
#include <string.h>

#include "scripted.h"

#define COUNTERS 64
#define MAX_GROUPS 256

/* The events that want a PMU at one time. */
struct load {
	const struct pmu *pmu;
	const struct event *events[2 * MAX_MEMBERS];
	uint64_t fits[2 * MAX_MEMBERS];
	int count;
};

static void add_event(struct load *load, const struct event *event)
{
	if (event->pmu != load->pmu || load->count == 2 * MAX_MEMBERS)
		return;

	const struct rule *rule = rule_find(&load->pmu->counters, event->config);

	load->events[load->count] = event;
	load->fits[load->count++] = rule ? rule->value : 0;
}

/* Bipartite matching: finds the event a counter, moving others aside where they can go. */
static bool seat(const struct load *load, int event, int *holders, uint64_t *tried)
{
	for (int counter = 0; counter < COUNTERS; counter++) {
		if (!has_bit(load->fits[event] & ~*tried, counter))
			continue;
		*tried |= 1ULL << counter;
		if (holders[counter] < 0 || seat(load, holders[counter], holders, tried)) {
			holders[counter] = event;
			return true;
		}
	}
	return false;
}

static uint64_t register_value(const struct event *event, const struct rule *rule)
{
	return event && rule_matches(rule, event->config) ? event->attr.config1 : 0;
}

static uint64_t registers_wanted(const struct load *load, const struct rule *rule)
{
	uint64_t wanted = 0;

	for (int i = 0; i < load->count; i++) {
		uint64_t value = register_value(load->events[i], rule);
		bool is_new = value;

		for (int earlier = 0; earlier < i; earlier++)
			is_new &= register_value(load->events[earlier], rule) != value;
		wanted += is_new;
	}
	return wanted;
}

static bool fits(const struct load *load)
{
	const struct rules *registers = &load->pmu->registers;
	int holders[COUNTERS];

	memset(holders, -1, sizeof(holders));
	for (int i = 0; i < load->count; i++)
		if (!seat(load, i, holders, &(uint64_t){ 0 }))
			return false;
	for (size_t i = 0; i < registers->count; i++)
		if (registers_wanted(load, &registers->items[i]) > registers->items[i].value)
			return false;
	return true;
}

bool group_fits_alone(const struct event *leader, const struct event *newcomer)
{
	struct load load = { .pmu = newcomer->pmu };

	for (const struct event *member = leader; member; member = member->next_member)
		add_event(&load, member);
	if (newcomer != leader)
		add_event(&load, newcomer);
	return fits(&load);
}

static bool place(struct load *load, const struct event *leader)
{
	int before = load->count;

	for (const struct event *member = leader; member; member = member->next_member)
		if (member->enabled)
			add_event(load, member);
	if (fits(load))
		return true;
	load->count = before;
	return false;
}

const struct event *group_first_scripted(const struct event *leader)
{
	while (leader && !leader->pmu)
		leader = leader->next_member;
	return leader;
}

/* The CPU whose counters decide. A thread that may run anywhere is judged on the first. */
static int deciding_cpu(const struct event *event)
{
	if (event->cpu < 0)
		return first_cpu(&event->pmu->cpus);
	return event->pmu->kind == UNCORE ? script.socket_cpu[event->cpu] : event->cpu;
}

bool groups_meet(const struct event *a, const struct event *b)
{
	a = group_first_scripted(a);
	b = group_first_scripted(b);
	return a && b && a->pmu == b->pmu && (a->tid == b->tid || a->tid == -1 || b->tid == -1);
}

static bool competes(const struct event *rival, const struct event *leader)
{
	if (!rival || rival->leader != rival || !rival->enabled || !groups_meet(rival, leader))
		return false;
	if (leader->tid == -1 && rival->tid != -1)
		return false;
	return rival->cpu < 0 || deciding_cpu(group_first_scripted(rival)) ==
					 deciding_cpu(group_first_scripted(leader));
}

static bool runs_in_rotation(struct load load, const struct event **groups, int count, int first,
			     const struct event *leader)
{
	for (int i = 0; i < count; i++) {
		const struct event *group = groups[(first + i) % count];

		if (!place(&load, group))
			return false;
		if (group == leader)
			return true;
	}
	return false;
}

double group_share(const struct event *leader)
{
	const struct pmu *pmu = group_first_scripted(leader)->pmu;
	struct load load = { .pmu = pmu };
	const struct event *groups[MAX_GROUPS];
	double most = leader->cpu < 0 ? pmu->task_share : 1;
	int count = 0;
	int turns = 0;

	if (pmu->honesty == NEVER_RUNS)
		return 0;
	if (pmu->kind == MSR)
		return 1;
	if (pmu->watchdog_counters)
		load.fits[load.count++] = pmu->watchdog_counters;
	for (int fd = 0; fd < fd_limit && count < MAX_GROUPS; fd++) {
		if (!competes(events[fd], leader))
			continue;
		if (!events[fd]->attr.pinned)
			groups[count++] = events[fd];
		else if (place(&load, events[fd]) && events[fd] == leader)
			return most;
	}
	for (int first = 0; first < count; first++)
		turns += runs_in_rotation(load, groups, count, first, leader);
	return count ? most * turns / count : 0;
}
