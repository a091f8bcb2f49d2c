/* Attribution, on scripted records. */
#include "unit.h"

#include "analyze/cause.h"

#define US UINT64_C(1000)
#define START_NS (1000000 * US)
#define TID 7
#define AS_ROOT (KERNEL_BIT(KERNEL_KIND_COUNT) - 1)
#define AS_USER \
	(KERNEL_BIT(KERNEL_PREEMPTED) | KERNEL_BIT(KERNEL_BLOCKED) | KERNEL_BIT(KERNEL_PAGE_FAULT))
/* With a tick to the nanosecond. */
#define GROUP_64_NS 6
#define GROUP_1_MS 19

struct script {
	struct kernel_events events;
	struct kernel_view_record view;
	struct slow_call_record call;
	struct usual usual;
	uint64_t calls[CALL_GAP_GROUPS], slow[CALL_GAP_GROUPS], ticks[CALL_GAP_GROUPS];
};

static struct script script;

static void begin(unsigned complete_kinds)
{
	kernel_events_free(&script.events);
	script = (struct script){
		.events.virtual_machine = true,
		.view = { .id = 1, .tid = TID, .complete_kinds = complete_kinds },
		.call = { .index = 5000, .gap_ns = 100, .flags = SLOW_CALL_HAS_MARKER },
		.usual = { .duration_ns = 200,
			   .ticks_per_s = 1000000000,
			   .calls_by_gap = { script.calls, CALL_GAP_GROUPS },
			   .slow_by_gap = { script.slow, CALL_GAP_GROUPS },
			   .usual_ticks_by_gap = { script.ticks, CALL_GAP_GROUPS } },
	};
}

static void add(uint64_t offset_ns, uint64_t span_ns, struct kernel_event_record event)
{
	event.view = 1;
	event.own_ns = event.own_ns ?: span_ns;
	kernel_events_add(&script.events,
			  &(struct record){ .type = RECORD_KERNEL_EVENT,
					    .time_ns = START_NS + offset_ns + span_ns,
					    .span_ns = span_ns,
					    .kernel_event = event });
}

#define ADD(offset_ns, span_ns, ...) \
	add(offset_ns, span_ns, (struct kernel_event_record){ .kind = __VA_ARGS__ })

static void add_gaps(int group, uint64_t calls, uint64_t slow, uint64_t mean_ns)
{
	script.calls[group] = calls;
	script.slow[group] = slow;
	script.ticks[group] = (calls - slow) * mean_ns;
}

static struct attribution judge(uint64_t span_ns)
{
	struct slow_interval interval = { TID, START_NS + span_ns, span_ns, &script.call };

	kernel_events_add(&script.events, &(struct record){ .type = RECORD_KERNEL_VIEW,
							    .time_ns = interval.end_ns,
							    .span_ns = span_ns,
							    .kernel_view = script.view });
	return cause_attribute(&script.events, &interval, &script.usual);
}

#define assert_cause(span_ns, name) assert_string_equal(cause_name(judge(span_ns).cause), name)

TEST(a_tick_is_charged_its_way_in_and_out_but_no_more)
{
	begin(AS_ROOT);
	ADD(12 * US, 8 * US, KERNEL_TIMER, .culprit = "local timer");

	struct attribution result = judge(30 * US);
	assert_int_equal(result.cause, CAUSE_TIMER);
	assert_true(result.observed);
	assert_int_equal(result.handler_ns, 8 * US);
	assert_int_equal(result.entry_exit_ns, 22 * US - 200);
	assert_cause(900 * US, "unexplained");
	script.events.virtual_machine = false;
	assert_cause(40 * US, "unexplained");
}

TEST(a_tick_does_not_outweigh_the_preemption_it_began)
{
	begin(AS_ROOT);
	ADD(30 * US, 200 * US, KERNEL_PREEMPTED, .culprit = "rival");
	ADD(10 * US, 10 * US, KERNEL_TIMER);

	struct attribution result = judge(245 * US);
	assert_int_equal(result.cause, CAUSE_PREEMPTED);
	assert_string_equal(result.detail, "rival");
	assert_int_equal(result.event_count, 2);
	assert_int_equal(result.events[0].cause, CAUSE_TIMER);
}

TEST(messengers_and_waits_are_charged_to_what_they_serve)
{
	begin(AS_ROOT);
	ADD(10 * US, US, KERNEL_IPI);
	ADD(12 * US, 5 * US, KERNEL_SIGNAL, .culprit = "SIGUSR1");
	assert_cause(30 * US, "signal");

	begin(AS_ROOT);
	ADD(US, 500 * US, KERNEL_PAGE_FAULT, .own_ns = 10 * US);
	ADD(5 * US, 490 * US, KERNEL_BLOCKED, .flags = KERNEL_EVENT_NESTED);
	assert_cause(505 * US, "page-fault");
}

TEST(a_system_call_that_every_call_makes_is_blamed_only_when_slow)
{
	begin(AS_ROOT);
	script.usual.duration_ns = 10 * US;
	ADD(100, 9 * US, KERNEL_SYSCALL, .occurrences = 5001, .usual_ns = 9 * US);
	assert_cause(21 * US, "unexplained");

	begin(AS_ROOT);
	script.usual.duration_ns = 10 * US;
	ADD(100, 20 * US, KERNEL_SYSCALL, .occurrences = 5001, .usual_ns = 9 * US);
	assert_cause(21 * US, "syscall");

	begin(AS_ROOT);
	script.usual.duration_ns = 10 * US;
	ADD(100, 9 * US, KERNEL_SYSCALL, .occurrences = 5, .usual_ns = 9 * US);
	assert_cause(21 * US, "syscall");
}

TEST(a_callee_is_blamed_when_no_event_is)
{
	begin(AS_ROOT);
	script.call.callee = "rehash";
	script.call.callee_ns = 9 * US;
	assert_string_equal(judge(10 * US).detail, "rehash");
	assert_cause(100 * US, "unexplained");
	ADD(US, 5 * US, KERNEL_PAGE_FAULT);
	assert_cause(10 * US, "page-fault");

	begin(AS_USER);
	script.call.callee = "write";
	script.call.callee_ns = 9 * US;
	script.call.flags |= SLOW_CALL_CALLEE_IS_SYSCALL;
	assert_cause(10 * US, "syscall");
	assert_false(judge(10 * US).observed);
}

TEST(a_long_callee_outweighs_a_tick_inside_it)
{
	begin(AS_ROOT);
	script.call.callee = "rehash";
	script.call.callee_ns = 99 * US;
	ADD(20 * US, 8 * US, KERNEL_TIMER);
	assert_cause(100 * US, "callee");
}

TEST(the_marker_explains_only_as_much_as_an_interrupt_can)
{
	begin(AS_USER);
	assert_cause(30 * US, "unexplained");
	script.call.flags |= SLOW_CALL_INTERRUPTED;
	assert_cause(30 * US, "interrupt");
	assert_cause(5000 * US, "unexplained");
}

static void begin_cold(unsigned complete_kinds)
{
	begin(complete_kinds);
	add_gaps(GROUP_64_NS, 100000, 20, 200);
	add_gaps(GROUP_1_MS, 10, 10, 0);
	script.call.gap_ns = 1000 * US;
}

TEST(rare_gaps_that_are_always_followed_by_a_slow_call_are_cold)
{
	begin_cold(AS_USER);
	assert_cause(7 * US, "cold");
	assert_false(judge(7 * US).observed);
	assert_cause(3000 * US, "unexplained");
}

TEST(the_one_longest_gap_is_judged_by_the_shorter_ones)
{
	begin_cold(AS_USER);
	add_gaps(GROUP_1_MS + 3, 1, 1, 0);
	script.call.gap_ns = 8000 * US;
	assert_cause(7 * US, "cold");
	add_gaps(GROUP_1_MS, 10, 0, 200);
	assert_cause(7 * US, "unexplained");
}

TEST(a_gap_alone_is_not_cold)
{
	begin_cold(AS_ROOT);
	script.view.gap_taken_ns = 990 * US;
	assert_cause(7 * US, "unexplained");

	begin_cold(AS_ROOT);
	add_gaps(GROUP_1_MS, 1000, 10, 210);
	assert_cause(7 * US, "unexplained");

	begin_cold(AS_ROOT);
	add_gaps(GROUP_64_NS, 0, 0, 0);
	assert_cause(7 * US, "unexplained");
}

TEST(after_a_loss_nothing_rests_on_the_absence_of_events)
{
	begin_cold(0);
	script.call.callee = "rehash";
	script.call.callee_ns = 6 * US;
	assert_cause(7 * US, "unexplained");
	assert_non_null(strstr(judge(7 * US).detail, "lost"));
	ADD(US, 5 * US, KERNEL_PAGE_FAULT);
	assert_cause(7 * US, "page-fault");
}

TEST(nor_does_it_in_a_call_that_began_before_the_range)
{
	begin_cold(AS_ROOT);
	script.events.from_ns = START_NS + US;
	assert_cause(7 * US, "unexplained");
}

TEST(an_smi_needs_readings_close_by)
{
	begin(AS_ROOT);
	script.view.window_ns = 4000 * US;
	assert_cause(150 * US, "unexplained");
	script.view.smis = 1;
	assert_cause(150 * US, "smi");
	script.view.window_ns = 1000000 * US;
	assert_cause(150 * US, "unexplained");
}

TEST(a_drop_in_frequency_must_account_for_the_time)
{
	begin(AS_ROOT);
	script.usual.duration_ns = 100 * US;
	script.view.window_ns = 4000 * US;
	script.view.usual_speed_permille = 1200;
	script.view.speed_permille = 400;
	assert_cause(300 * US, "frequency");
	script.view.speed_permille = 1100;
	assert_cause(300 * US, "unexplained");
}

static void count(const uint64_t *counters)
{
	static const uint64_t usual[] = { 600000, 400000, 500000 };

	script.usual.counter_names = "cycles\ninstructions\nref-cycles";
	script.usual.counted_calls = 1000;
	script.usual.counters = (struct counts){ usual, LENGTH(usual) };
	script.call.counters = (struct counts){ counters, LENGTH(usual) };
	script.call.flags |= SLOW_CALL_HAS_COUNTERS;
}

TEST(counters_give_a_cause_only_when_no_interrupt_does)
{
	static const uint64_t slowed[] = { 600, 400, 7500 }, absent[] = { 600, 400, 500 },
			      busy[] = { 60000, 400, 50000 };

	begin(AS_ROOT);
	count(slowed);
	assert_cause(3 * US, "frequency");
	count(busy);
	assert_cause(20 * US, "unexplained");
	count(absent);
	assert_cause(20 * US, "platform");
	script.view.complete_kinds = AS_USER;
	assert_cause(20 * US, "unexplained");
	ADD(US, 5 * US, KERNEL_IRQ);
	count(slowed);
	assert_cause(20 * US, "irq");
}

TEST(an_interval_need_not_be_a_call)
{
	begin(AS_ROOT);
	ADD(US, 2000 * US, KERNEL_THROTTLED, .flags = KERNEL_EVENT_INFERRED);
	judge(2010 * US);

	struct slow_interval gap = { TID, START_NS + 2010 * US, 2010 * US, NULL };
	struct usual usual = { .duration_ns = 100 };
	struct attribution result = cause_attribute(&script.events, &gap, &usual);

	assert_int_equal(result.cause, CAUSE_THROTTLED);
	assert_false(result.observed);
	gap.tid++;
	assert_int_equal(cause_attribute(&script.events, &gap, &usual).cause, CAUSE_UNEXPLAINED);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_tick_is_charged_its_way_in_and_out_but_no_more),
		cmocka_unit_test(a_tick_does_not_outweigh_the_preemption_it_began),
		cmocka_unit_test(messengers_and_waits_are_charged_to_what_they_serve),
		cmocka_unit_test(a_system_call_that_every_call_makes_is_blamed_only_when_slow),
		cmocka_unit_test(a_callee_is_blamed_when_no_event_is),
		cmocka_unit_test(a_long_callee_outweighs_a_tick_inside_it),
		cmocka_unit_test(the_marker_explains_only_as_much_as_an_interrupt_can),
		cmocka_unit_test(rare_gaps_that_are_always_followed_by_a_slow_call_are_cold),
		cmocka_unit_test(the_one_longest_gap_is_judged_by_the_shorter_ones),
		cmocka_unit_test(a_gap_alone_is_not_cold),
		cmocka_unit_test(after_a_loss_nothing_rests_on_the_absence_of_events),
		cmocka_unit_test(nor_does_it_in_a_call_that_began_before_the_range),
		cmocka_unit_test(an_smi_needs_readings_close_by),
		cmocka_unit_test(a_drop_in_frequency_must_account_for_the_time),
		cmocka_unit_test(counters_give_a_cause_only_when_no_interrupt_does),
		cmocka_unit_test(an_interval_need_not_be_a_call),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
