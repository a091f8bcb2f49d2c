/* From the kernel's marks to the records of a slow interval. */
#include <libgen.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "recording.h"

#include "analyze/cause_events.h"
#include "collect/kernel/counters.h"
#include "collect/kernel/views.h"

#define TID 7
#define MS NS_PER_MS

static struct views views;
static struct kernel_events recorded;

#define MARK(time, ...)         \
	history_add(            \
		&views.history, \
		&(struct mark){ .tid = TID, .time_ns = START_NS + (time), .type = __VA_ARGS__ })

static int begin(void **state __attribute__((unused)))
{
	views = (struct views){ .kinds = KERNEL_BIT(KERNEL_KIND_COUNT) - 1 };
	MARK(0, MARK_BEGIN);
	return 0;
}

static int end(void **state __attribute__((unused)))
{
	history_free(&views.history);
	places_free(&views.places);
	kernel_events_free(&recorded);
	recorded = (struct kernel_events){ 0 };
	return 0;
}

static void pair(uint64_t start_ns, uint64_t end_ns, enum kernel_event_kind kind, int number)
{
	MARK(start_ns, MARK_ENTER, .kind = kind, .number = number);
	MARK(end_ns, MARK_LEAVE, .kind = kind);
}

static void collect(void *events, const struct record *record)
{
	kernel_events_add(events, record);
}

/* Goes by way of a recording. */
static const struct kernel_view *view(uint64_t start_ns, uint64_t end_ns, uint64_t gap_ns)
{
	struct scratch scratch = scratch_begin(TARGET_COMMAND);

	views.writer = scratch.writer;
	views_put(&views, &(struct slow_span){ TID, START_NS + start_ns, START_NS + end_ns, gap_ns,
					       false });
	scratch_finish(&scratch);

	struct reader *reader = scratch_read(&scratch);
	reader_events(reader, (struct time_range){ 0, UINT64_MAX }, collect, &recorded);
	reader_close(reader);
	close(scratch.fd);
	return kernel_events_view(&recorded, &(struct slow_interval){ TID, START_NS + end_ns,
								      end_ns - start_ns, NULL });
}

static void assert_event(const struct kernel_view *seen, size_t index, const char *cause,
			 const char *culprit, uint64_t own_ns)
{
	assert_true(index < seen->events.count);
	assert_string_equal(cause_name(seen->events.items[index].cause), cause);
	assert_string_equal(seen->events.items[index].culprit, culprit);
	assert_int_equal(seen->events.items[index].own_ns, own_ns);
}

TEST(nested_events_split_their_time_and_others_stay_out)
{
	pair(100, 700, KERNEL_TIMER, 0);
	MARK(2000, MARK_ENTER, .kind = KERNEL_SYSCALL, .number = SYS_sendto);
	MARK(3000, MARK_ENTER, .kind = KERNEL_SOFTIRQ, .number = 3);
	MARK(4000, MARK_ENTER, .kind = KERNEL_IRQ, .number = 24, .name = "eth0");
	MARK(4500, MARK_LEAVE, .kind = KERNEL_IRQ);
	MARK(7000, MARK_LEAVE, .kind = KERNEL_SOFTIRQ);
	MARK(8000, MARK_LEAVE, .kind = KERNEL_SYSCALL);
	pair(9500, 9900, KERNEL_TIMER, 0);

	const struct kernel_view *seen = view(1000, 9000, 1000);
	assert_int_equal(seen->events.count, 3);
	assert_event(seen, 0, "syscall", "sendto", 2000);
	assert_event(seen, 1, "softirq", "NET_RX", 3500);
	assert_event(seen, 2, "irq", "IRQ 24 (eth0)", 500);
	assert_int_equal(seen->events.items[0].flags, 0);
	assert_int_equal(seen->events.items[1].flags, KERNEL_EVENT_NESTED);
	assert_int_equal(seen->seen.gap_taken_ns, 600);
}

TEST(a_sleep_is_told_from_the_wait_for_a_cpu_after_it)
{
	MARK(1000, MARK_ENTER, .kind = KERNEL_SYSCALL, .number = SYS_futex);
	MARK(1900, MARK_SUCCESSOR, .number = 99, .name = "rival");
	MARK(2000, MARK_SWITCH_OUT, .kind = KERNEL_BLOCKED);
	MARK(MS, MARK_WAKE, .number = WOKEN_BY_INTERRUPT);
	MARK(3 * MS, MARK_SWITCH_IN);
	MARK(3 * MS + 500, MARK_LEAVE, .kind = KERNEL_SYSCALL);

	const struct kernel_view *seen = view(500, 4 * MS, 0);
	assert_event(seen, 0, "syscall", "futex", 1500);
	assert_event(seen, 1, "blocked", "futex", MS - 2000);
	assert_string_equal(seen->events.items[1].detail, "until woken by an interrupt");
	assert_event(seen, 2, "preempted", "", 2 * MS);
}

TEST(nmis_signals_and_the_timer_of_arm64_are_named)
{
	MARK(3000, MARK_WHOLE, .kind = KERNEL_NMI, .number = 2000);
	MARK(4000, MARK_ENTER, .kind = KERNEL_SIGNAL, .number = SIGALRM);
	MARK(5000, MARK_ENTER, .kind = KERNEL_IRQ, .number = 11, .name = "arch_timer");
	MARK(5300, MARK_LEAVE, .kind = KERNEL_IRQ);
	pair(6000, 6100, KERNEL_SYSCALL, SYS_rt_sigreturn);

	const struct kernel_view *seen = view(500, 7000, 0);
	assert_int_equal(seen->events.count, 3);
	assert_event(seen, 0, "nmi", "", 2000);
	assert_event(seen, 1, "signal", "SIGALRM", 1700);
	assert_event(seen, 2, "timer", "arch_timer", 300);
}

TEST(many_events_are_summed_and_none_of_their_time_is_lost)
{
	for (uint64_t i = 1; i <= 1000; i++)
		pair(1000 * i, 1000 * i + 300, KERNEL_SYSCALL, SYS_read);

	const struct kernel_view *seen = view(500, 2 * MS, 0);
	assert_int_equal(seen->events.count, VIEW_SINGLE_EVENTS + 1);
	assert_event(seen, VIEW_SINGLE_EVENTS, "syscall", "read",
		     UINT64_C(300) * (1000 - VIEW_SINGLE_EVENTS));
	assert_int_equal(seen->events.items[VIEW_SINGLE_EVENTS].usual_ns, 300);
}

TEST(what_was_lost_or_forgotten_is_not_complete)
{
	history_add_loss(&views.history, (struct time_span){ START_NS + 5000, START_NS + 6000 });
	assert_int_equal(view(1000, 4000, 0)->seen.complete_kinds, views.kinds);
	assert_int_equal(view(4000, 5500, 0)->seen.complete_kinds, 0);

	for (uint64_t i = 10; i < 600000; i++)
		pair(1000 * i, 1000 * i + 300, KERNEL_SYSCALL, SYS_read);
	history_trim(&views.history, START_NS + 600 * MS);
	assert_in_range(views.history.event_count, 100000, 300000);
	assert_int_equal(view(MS, 2 * MS, 0)->seen.complete_kinds, 0);
	assert_int_equal(view(590 * MS, 591 * MS, 0)->seen.complete_kinds, views.kinds);
}

static void preempt(uint64_t start_ns, uint64_t end_ns, int successor)
{
	MARK(start_ns, MARK_SUCCESSOR, .number = successor, .name = "rival");
	MARK(start_ns, MARK_SWITCH_OUT, .kind = KERNEL_PREEMPTED);
	MARK(end_ns, MARK_SWITCH_IN);
}

TEST(throttling_is_told_from_preemption)
{
	strcpy(views.throttle.quota.folder, "/slice");
	for (uint64_t i = 0; i < 3; i++)
		throttle_add_reading(
			&views.throttle,
			(struct throttle_reading){ START_NS + 100 * MS * i,
						   { i ? 2 : 0, .ns = i ? 60 * MS : 0 } });
	preempt(MS, 2 * MS, 99);
	preempt(10 * MS, 40 * MS, 0);
	preempt(60 * MS, 90 * MS, 99);
	preempt(110 * MS, 140 * MS, 99);

	const struct kernel_view *seen = view(1000, 150 * MS, 0);
	assert_event(seen, 0, "preempted", "rival", MS);
	assert_event(seen, 1, "throttled", "/slice", 30 * MS);
	assert_event(seen, 2, "throttled", "/slice", 30 * MS);
	assert_event(seen, 3, "preempted", "rival", 30 * MS);
	assert_int_equal(seen->events.items[1].flags, 0);
	assert_int_equal(seen->events.items[2].flags, KERNEL_EVENT_INFERRED);
}

TEST(counters_are_compared_across_the_interval)
{
	static const struct reading readings[] = {
		{ START_NS + MS, 5, 0, 0 },
		{ START_NS + 5 * MS, 5, 1500, 1000 },
		{ START_NS + 9 * MS, 6, 2000, 2000 },
	};

	for (size_t i = 0; i < LENGTH(readings); i++)
		history_add_reading(&views.history, TID, &readings[i]);

	struct kernel_view_record seen = view(6 * MS, 7 * MS, 0)->seen;
	assert_int_equal(seen.window_ns, 4 * MS);
	assert_int_equal(seen.smis, 1);
	assert_int_equal(seen.speed_permille, 500);
	assert_int_equal(seen.usual_speed_permille, 1000);
	assert_int_equal(view(2 * MS, 3 * MS, 0)->seen.smis, 0);
	assert_int_equal(view(10 * MS, 11 * MS, 0)->seen.window_ns, 0);
}

static void touch_pages(size_t count)
{
	size_t page = getpagesize();
	char *pages = mmap(NULL, count * page, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	madvise(pages, count * page, MADV_NOHUGEPAGE);
	for (size_t i = 0; i < count; i++)
		((volatile char *)pages)[i * page] = 1;
	munmap(pages, count * page);
}

static void tap_self(struct taps *taps, const attr_list *attrs)
{
	struct tap_place place = { gettid(), PERF_ANY_CPU, false, (size_t)64 * 1024 };
	struct error err;

	if (taps_add(taps, attrs, place, &err) == 0)
		return;
	print_message("%s\n", err.message);
	skip();
}

static void count_sample(void *count, const struct perf_event_header *record,
			 size_t member __attribute__((unused)))
{
	*(size_t *)count += record->type == PERF_RECORD_SAMPLE;
}

TEST(a_full_ring_is_noticed_at_once)
{
	struct perf_event_attr faults =
		kernel_sample_describe(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS);
	struct taps taps = { 0 };
	size_t count = 0;

	tap_self(&taps, &(attr_list){ &faults, 1, 1 });
	touch_pages(100);
	assert_int_equal(taps_drain(&taps, count_sample, &count).lost_from_ns, 0);
	assert_true(count >= 100);
	touch_pages(2000);
	assert_int_not_equal(taps_drain(&taps, count_sample, &count).lost_from_ns, 0);
	taps_close(&taps);
}

static const char *const pmu_files[][2] = {
	{ "type", "1" },		  /* software events stand in */
	{ "events/smi", "event=0x05" },	  /* minor faults */
	{ "events/aperf", "event=0x01" }, /* time */
	{ "events/mperf", "event=0x08" }, /* emulated instructions, of which there are none */
};

static void find_scripted_counters(struct counters *counters)
{
	char folder[] = "/tmp/pmu-XXXXXX", path[64];

	assert_non_null(mkdtemp(folder));
	snprintf(path, sizeof(path), "%s/events", folder);
	mkdir(path, 0700);
	for (size_t i = 0; i < LENGTH(pmu_files); i++) {
		snprintf(path, sizeof(path), "%s/%s", folder, pmu_files[i][0]);

		FILE *file = fopen(path, "w");
		fputs(pmu_files[i][1], file);
		fclose(file);
	}
	counters_find(counters, folder,
		      kernel_sample_describe(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS), false);
	for (size_t i = 0; i < LENGTH(pmu_files); i++) {
		snprintf(path, sizeof(path), "%s/%s", folder, pmu_files[i][0]);
		unlink(path);
	}
	rmdir(dirname(path));
	rmdir(folder);
}

struct counting {
	struct counters counters;
	struct reading last;
};

static void read_last(void *context, const struct perf_event_header *record,
		      size_t member __attribute__((unused)))
{
	struct counting *counting = context;

	if (record->type == PERF_RECORD_SAMPLE)
		counting->last = counters_read(&counting->counters, (const void *)record);
}

TEST(counters_are_read_by_their_trigger)
{
	static struct counting counting;
	struct taps taps = { 0 };

	find_scripted_counters(&counting.counters);
	tap_self(&taps, &counting.counters.attrs);
	touch_pages(100);
	taps_disable(&taps);
	taps_drain(&taps, read_last, &counting);
	assert_in_range(counting.last.smis, 99, 400);
	assert_true(counting.last.actual_cycles > 10000);
	assert_int_equal(counting.last.nominal_cycles, 0);
	taps_close(&taps);
	array_free(&counting.counters.attrs);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(nested_events_split_their_time_and_others_stay_out,
						begin, end),
		cmocka_unit_test_setup_teardown(a_sleep_is_told_from_the_wait_for_a_cpu_after_it,
						begin, end),
		cmocka_unit_test_setup_teardown(nmis_signals_and_the_timer_of_arm64_are_named,
						begin, end),
		cmocka_unit_test_setup_teardown(
			many_events_are_summed_and_none_of_their_time_is_lost, begin, end),
		cmocka_unit_test_setup_teardown(what_was_lost_or_forgotten_is_not_complete, begin,
						end),
		cmocka_unit_test_setup_teardown(throttling_is_told_from_preemption, begin, end),
		cmocka_unit_test_setup_teardown(counters_are_compared_across_the_interval, begin,
						end),
		cmocka_unit_test_setup_teardown(a_full_ring_is_noticed_at_once, begin, end),
		cmocka_unit_test_setup_teardown(counters_are_read_by_their_trigger, begin, end),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
