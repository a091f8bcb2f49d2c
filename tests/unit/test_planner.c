#include "collect/counters/planner.h"
#include "unit.h"

#define FIXED (FIXED_INSTRUCTIONS | FIXED_CYCLES | FIXED_REF_CYCLES | FIXED_SLOTS)
#define FOUR 0xf
#define EIGHT 0xff

#define POINTERS(...) ((const struct plan_event *[]){ __VA_ARGS__ })
#define EVENTS(...) \
	(&(plan_events){ .items = POINTERS(__VA_ARGS__), .count = LENGTH(POINTERS(__VA_ARGS__)) })

static const struct plan_event cycles = { .counters = GENERAL_COUNTERS | FIXED_CYCLES };
static const struct plan_event slots = { .counters = FIXED_SLOTS };
static const struct plan_event metrics[2];
static struct plan_event any[8], low[5], offcore[3];

static struct group_plan plan_of(uint64_t counters)
{
	for (size_t i = 0; i < LENGTH(any); i++)
		any[i].counters = GENERAL_COUNTERS;
	for (size_t i = 0; i < LENGTH(low); i++)
		low[i].counters = FOUR;
	for (size_t i = 0; i < LENGTH(offcore); i++)
		offcore[i] = (struct plan_event){ GENERAL_COUNTERS, 0x3 };
	return (struct group_plan){ .counters = counters, .slots = &slots, .cycles = &cycles };
}

static bool together(const struct group_plan *plan, const struct plan_event *a,
		     const struct plan_event *b)
{
	array_each(group, &plan->groups) {
		int found = 0;

		for (size_t i = 0; i < group->count; i++)
			found += group->events[i] == a || group->events[i] == b;
		if (found == 2)
			return true;
	}
	return false;
}

TEST(a_ratio_stays_in_one_group_even_if_an_event_is_counted_twice)
{
	struct group_plan plan = plan_of(FOUR);

	group_plan_place(&plan, EVENTS(any, any + 1, any + 2), 0);
	group_plan_place(&plan, EVENTS(any + 2, any + 3, any + 4), 0);
	group_plan_place(&plan, EVENTS(any + 4, any + 5), 0);
	assert_int_equal(plan.groups.count, 2);
	assert_true(together(&plan, any + 2, any + 4) && together(&plan, any + 4, any + 5));
	group_plan_free(&plan);
}

TEST(the_watchdog_takes_the_fixed_counter_of_cycles)
{
	struct group_plan plan = plan_of(FOUR | FIXED);
	const plan_events *level_1 = EVENTS(&cycles, any, any + 1, any + 2, any + 3);

	assert_true(group_plan_keep_together(&plan, level_1, 0));
	group_plan_free(&plan);
	*array_push(&plan.tenants) = &cycles;
	assert_false(group_plan_keep_together(&plan, level_1, 0));
	group_plan_place(&plan, level_1, 0);
	assert_int_equal(plan.groups.count, 2);
	for (size_t i = 0; i < 4; i++)
		assert_true(together(&plan, any + i, &cycles));
	group_plan_free(&plan);
}

TEST(events_make_way_for_those_with_fewer_choices)
{
	struct group_plan plan = plan_of(EIGHT);

	assert_true(group_plan_keep_together(
		&plan, EVENTS(any, any + 1, any + 2, any + 3, low, low + 1, low + 2, low + 3), 0));
	assert_false(group_plan_keep_together(&plan,
					      EVENTS(low, low + 1, low + 2, low + 3, low + 4), 0));
	assert_true(group_plan_keep_together(&plan, EVENTS(offcore, offcore + 1), 0));
	assert_false(group_plan_keep_together(&plan, EVENTS(offcore, offcore + 1, offcore + 2), 0));
	group_plan_free(&plan);
}

TEST(slots_lead_their_metrics_which_take_no_counter)
{
	struct group_plan plan = plan_of(0x1 | FIXED);

	group_plan_place(&plan, EVENTS(any), 0);
	group_plan_place(&plan, EVENTS(metrics, metrics + 1, any), 0);
	assert_int_equal(plan.groups.count, 1);
	assert_int_equal(plan.groups.items[0].count, 4);
	assert_ptr_equal(plan.groups.items[0].events[0], &slots);
	group_plan_free(&plan);
}

TEST(what_is_pinned_is_not_repeated_and_leaves_room)
{
	struct group_plan plan = plan_of(FOUR | FIXED);

	assert_false(group_plan_pin(&plan, EVENTS(metrics, any, any + 1), 0, 3));
	assert_true(group_plan_pin(&plan, EVENTS(metrics, any), 0, 3));
	group_plan_place(&plan, EVENTS(metrics, any, any + 1, any + 2, any + 3), 0);
	assert_int_equal(plan.groups.count, 2);
	assert_int_equal(plan.groups.items[1].count, 3);
	assert_false(
		group_plan_keep_together(&plan, EVENTS(any + 1, any + 2, any + 3, any + 4), 0));
	group_plan_free(&plan);
}

TEST(owners_do_not_share_groups)
{
	struct group_plan plan = plan_of(EIGHT);

	group_plan_place(&plan, EVENTS(any), 0);
	group_plan_place(&plan, EVENTS(any), 1);
	assert_int_equal(plan.groups.count, 2);
	group_plan_free(&plan);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_ratio_stays_in_one_group_even_if_an_event_is_counted_twice),
		cmocka_unit_test(the_watchdog_takes_the_fixed_counter_of_cycles),
		cmocka_unit_test(events_make_way_for_those_with_fewer_choices),
		cmocka_unit_test(slots_lead_their_metrics_which_take_no_counter),
		cmocka_unit_test(what_is_pinned_is_not_repeated_and_leaves_room),
		cmocka_unit_test(owners_do_not_share_groups),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
