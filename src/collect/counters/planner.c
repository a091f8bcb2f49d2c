#include "collect/counters/planner.h"

#define MASK_BITS 64

/* Which of the masks holds each bit, from 1. */
struct seating {
	const uint64_t *masks;
	size_t holder[MASK_BITS];
	uint64_t tried;
};

/* Finds the mask a bit of its own, moving others to other bits of theirs if need be. */
/* NOLINTNEXTLINE(misc-no-recursion): no deeper than there are bits */
static bool seat(struct seating *seating, size_t index)
{
	for (uint64_t open; (open = seating->masks[index] & ~seating->tried);) {
		int bit = __builtin_ctzll(open);

		seating->tried |= UINT64_C(1) << bit;
		if (!seating->holder[bit] || seat(seating, seating->holder[bit] - 1)) {
			seating->holder[bit] = index + 1;
			return true;
		}
	}
	return false;
}

static bool all_seated(const uint64_t *masks, size_t count)
{
	struct seating seating = { .masks = masks };

	for (size_t i = 0; i < count; i++) {
		seating.tried = 0;
		if (!seat(&seating, i))
			return false;
	}
	return true;
}

/* Whether the group can be on the PMU beside the tenants, with some general counters to spare. */
static bool fits(const struct group_plan *plan, const struct planned_group *group, size_t spare)
{
	uint64_t counters[2 * MASK_BITS], registers[GROUP_MAX_EVENTS];
	size_t counter_count = 0, register_count = 0;

	if (plan->tenants.count > MASK_BITS)
		return false;
	array_each(tenant, &plan->tenants)
		counters[counter_count++] = (*tenant)->counters & plan->counters;
	while (spare--)
		counters[counter_count++] = GENERAL_COUNTERS & plan->counters;
	for (size_t i = 0; i < group->count; i++) {
		if (group->events[i]->counters)
			counters[counter_count++] = group->events[i]->counters & plan->counters;
		if (group->events[i]->registers)
			registers[register_count++] = group->events[i]->registers;
	}
	return all_seated(counters, counter_count) && all_seated(registers, register_count);
}

static bool holds(const struct planned_group *group, const struct plan_event *event)
{
	for (size_t i = 0; i < group->count; i++)
		if (group->events[i] == event)
			return true;
	return false;
}

static bool is_placed(const struct group_plan *plan, const struct plan_event *event, unsigned owner,
		      bool pinned)
{
	array_each(group, &plan->groups)
		if (group->owner == owner && group->pinned == pinned && holds(group, event))
			return true;
	return false;
}

static bool append(struct planned_group *group, const struct plan_event *event)
{
	if (holds(group, event))
		return true;
	if (group->count == GROUP_MAX_EVENTS)
		return false;
	group->events[group->count++] = event;

	/* The kernel takes top-down's metrics only from a group that slots leads. */
	if (event->counters == FIXED_SLOTS) {
		group->events[group->count - 1] = group->events[0];
		group->events[0] = event;
	}
	return true;
}

static bool extend(const struct group_plan *plan, struct planned_group *group,
		   const plan_events *events)
{
	array_each(event, events) {
		if (is_placed(plan, *event, group->owner, true))
			continue;
		if (!(*event)->counters && plan->slots && !append(group, plan->slots))
			return false;
		if (!append(group, *event))
			return false;
	}
	return true;
}

bool group_plan_pin(struct group_plan *plan, const plan_events *events, unsigned owner,
		    size_t spare)
{
	struct planned_group group = { .owner = owner, .pinned = true };

	if (!extend(plan, &group, events) || !group.count || !fits(plan, &group, spare))
		return false;
	for (size_t i = 0; i < group.count; i++)
		if (group.events[i]->counters)
			*array_push(&plan->tenants) = group.events[i];
	*array_push(&plan->groups) = group;
	return true;
}

/* They join the group to which they add the fewest events. */
bool group_plan_keep_together(struct group_plan *plan, const plan_events *events, unsigned owner)
{
	struct planned_group best = { .owner = owner }, *home = NULL;

	if (!extend(plan, &best, events) || !fits(plan, &best, 0))
		return false;

	size_t fewest = best.count + 1;

	array_each(group, &plan->groups) {
		struct planned_group larger = *group;

		if (group->owner != owner || group->pinned || !extend(plan, &larger, events) ||
		    larger.count - group->count >= fewest || !fits(plan, &larger, 0))
			continue;
		fewest = larger.count - group->count;
		best = larger;
		home = group;
	}
	if (best.count)
		*(home ?: array_push(&plan->groups)) = best;
	return true;
}

static void place_one(struct group_plan *plan, const struct plan_event *event,
		      const struct plan_event *companion, unsigned owner)
{
	const struct plan_event *pair[] = { event, companion };
	plan_events events = { .items = pair, .count = companion ? 2 : 1 };
	struct planned_group alone = { .owner = owner };

	if (group_plan_keep_together(plan, &events, owner))
		return;
	events.count = 1;
	if (group_plan_keep_together(plan, &events, owner))
		return;
	extend(plan, &alone, &events);
	*array_push(&plan->groups) = alone;
}

/* A large formula builds on its parent's, so what is new in it is a ratio of its own. */
void group_plan_place(struct group_plan *plan, const plan_events *events, unsigned owner)
{
	const struct plan_event *cycles = NULL;
	plan_events rest = { 0 };

	if (group_plan_keep_together(plan, events, owner))
		return;
	array_each(event, events) {
		if (*event == plan->cycles)
			cycles = *event;
		else if (!is_placed(plan, *event, owner, false))
			*array_push(&rest) = *event;
	}
	if (cycles)
		*array_push(&rest) = cycles;
	if (!group_plan_keep_together(plan, &rest, owner))
		array_each(event, &rest)
			if (!is_placed(plan, *event, owner, true))
				place_one(plan, *event, cycles, owner);
	array_free(&rest);
}

void group_plan_free(struct group_plan *plan)
{
	array_free(&plan->tenants);
	array_free(&plan->groups);
}
