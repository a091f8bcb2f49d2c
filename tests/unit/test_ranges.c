/* Ranges that adjoin add up to the whole, and so do threads. */
#include "forwarded.h"
#include "property.h"

#define MOST_THREADS 8
#define MOST_SECONDS 12
#define SEEDS 8

struct count {
	const char *path; /* in the JSON report, summed over any lists on the way */
	bool is_of_threads;
};

static const struct count counts[] = {
	{ "profile.samples", true },
	{ "profile.truncated_stacks", true },
	{ "profile.functions.self_samples", true },
	{ "profile.functions.total_samples", true },
	{ "event_profiles.events", true },
	{ "threads.samples", true },
	{ "threads.involuntary_switches", true },
	{ "dpdk.queues.rx_packets", true },
	{ "dpdk.queues.batches", true },
	{ "dpdk.queues.stall_ns", true },
	{ "dpdk.tx_queues.accepted_packets", true },
	{ "gaps.outliers.duration_ns", true },
	{ "calls.count", true },
	{ "calls.outliers.duration_ns", true },
	{ "dpdk.ports.rx_bytes", false },
	{ "nics.packets.delivered", false },
	{ "napi.rx_packets", false },
	{ "cpu_quotas.periods", false },
};

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the path */
static json_int_t sum_at(const json_t *value, const char *path)
{
	size_t length = strcspn(path, ".");
	json_int_t sum = json_integer_value(value);

	for (size_t i = 0; i < json_array_size(value); i++)
		sum += sum_at(json_array_get(value, i), path);
	if (json_is_object(value))
		sum += sum_at(json_object_getn(value, path, length),
			      path + length + !!path[length]);
	return sum;
}

static struct forwarder_plan any_plan(void)
{
	struct forwarder_plan plan = { .slow_per_s = 5 };

	plan.threads = 4 + any_below(MOST_THREADS - 3);
	plan.hz = 300 + any_below(200);
	plan.seconds = 4 + any_below(MOST_SECONDS - 3);
	plan.paths = 3 + any_below(20);
	plan.seed = any_bits();
	return plan;
}

/* Each part is summed or not by chance. */
static void add_part(json_t *parts, const struct scratch *scratch, struct selection selection)
{
	json_array_append_new(parts,
			      figures(scratch, selection, any_below(2) ? SUM_ALWAYS : SUM_NEVER));
}

static void assert_parts_make_whole(json_t *parts, const struct scratch *scratch, bool are_threads)
{
	json_t *whole = figures(scratch, (struct selection){ 0 }, SUM_NEVER);

	for (const struct count *count = counts; count < counts + LENGTH(counts); count++) {
		json_int_t sum = sum_at(parts, count->path), all = sum_at(whole, count->path);

		if (!all || (sum != all && (count->is_of_threads || !are_threads)))
			fail_msg("%s: %lld in the parts, and %lld in the whole", count->path, sum,
				 all);
	}
	json_decref(whole);
	json_decref(parts);
	close(scratch->fd);
}

PROPERTY(ranges_add_up, SEEDS)
{
	struct forwarder_plan plan = any_plan();
	struct scratch scratch = record(plan);
	json_t *parts = json_array();
	double from_s = 0;

	while (from_s < plan.seconds) {
		/* Some end on a tick, where samples lie. */
		double to_s = from_s + 0.6 + any_share() * plan.seconds / 2;

		to_s = any_below(2) ? to_s : round(10 * to_s) / 10;
		add_part(parts, &scratch,
			 (struct selection){ from_s, .to_s = to_s < plan.seconds ? to_s : 0 });
		from_s = to_s;
	}
	assert_parts_make_whole(parts, &scratch, false);
}

PROPERTY(threads_add_up, SEEDS)
{
	struct forwarder_plan plan = any_plan();
	struct scratch scratch = record(plan);
	struct selection groups[3] = { 0 };
	struct arena strings = { 0 };
	json_t *parts = json_array();

	for (unsigned i = 0; i < plan.threads; i++) {
		struct selection *group = &ANY_OF(groups);

		*array_push(&group->threads) =
			arena_printf(&strings, "%u", FORWARDER_FIRST_TID + i);
	}
	for (struct selection *group = groups; group < groups + LENGTH(groups); group++) {
		if (group->threads.count)
			add_part(parts, &scratch, *group);
		array_free(&group->threads);
	}
	arena_free(&strings);
	assert_parts_make_whole(parts, &scratch, true);
}

struct tallies {
	struct table left; /* what the events have, less the totals */
	uint64_t events;   /* likewise, of mark_of() */
};

static void add_amount(struct table *table, enum total_kind kind, uint64_t who,
		       const struct stack *stack, uint64_t amount)
{
	uint64_t key[] = { kind, who,
			   kind == TOTAL_OF_THREAD  ? (uintptr_t)stack->frame->function
			   : kind == TOTAL_OF_STACK ? stack->id
						    : 0 };

	*(uint64_t *)table_get(table, key, sizeof(key), sizeof(amount)) += amount;
}

static uint64_t mark_of(const struct record *record)
{
	return record->time_ns * record->type +
	       (record->type == RECORD_SAMPLE ? record->sample.stack->id * record->sample.tid : 0);
}

static void take_event(void *context, const struct record *record)
{
	struct tallies *tallies = context;
	const struct sample_record *sample = &record->sample;

	tallies->events += mark_of(record);
	if (record->type != RECORD_SAMPLE)
		return;
	add_amount(&tallies->left, TOTAL_OF_STACK, 0, sample->stack, sample->period);
	add_amount(&tallies->left, TOTAL_OF_THREAD, sample->tid, sample->stack, sample->period);
	add_amount(&tallies->left, TOTAL_OF_CPU, sample->cpu, NULL, 1);
}

static void take_back_event(void *context, const struct record *record)
{
	((struct tallies *)context)->events -= mark_of(record);
}

static void take_back_total(void *context, const struct stack_total *total)
{
	add_amount(&((struct tallies *)context)->left, total->kind, total->who, total->stack,
		   -(total->kind == TOTAL_OF_CPU ? total->count : total->amount));
}

/* Only a long recording's report is made from these. */
PROPERTY(a_tally_has_the_events_of_its_range_and_the_totals_of_their_samples, SEEDS)
{
	struct scratch scratch = record(any_plan());
	struct reader *reader = scratch_read(&scratch);
	struct time_range range = { .from_ns = START_NS + any_below(2 * NS_PER_S) };
	struct tallies tallies = { 0 };

	range.to_ns = range.from_ns + NS_PER_S + any_below(MOST_SECONDS * NS_PER_S);
	reader_events(reader, range, take_event, &tallies);
	assert_int_not_equal(table_count(&tallies.left), 0);
	reader_tally(reader, range,
		     &(struct summing){ .visit = take_back_event,
					.visit_total = take_back_total,
					.context = &tallies });
	assert_int_equal(tallies.events, 0);
	table_each(uint64_t, amount, &tallies.left)
		assert_int_equal(*amount, 0);
	table_free(&tallies.left);
	reader_close(reader);
	close(scratch.fd);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(ranges_add_up),
		cmocka_unit_test(threads_add_up),
		cmocka_unit_test(
			a_tally_has_the_events_of_its_range_and_the_totals_of_their_samples),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
