/* Percentiles stay within half a bucket of the truth, however the calls were split up. */
#include "property.h"
#include "recording.h"

#include <sys/param.h>

#include "analyze/beat.h"
#include "analyze/report.h"
#include "base/histogram.h"

#define MOST_VALUES 3000
#define MOST_ERROR (0.5 / 32)
#define MOST_BITS 40
#define TICK_NS (100 * NS_PER_MS)

/* Sorted. Sometimes they lie close together. */
static time_list any_values(void)
{
	uint64_t base = any_of_bits(MOST_BITS - 1);
	unsigned bits = 1 + any_below(MOST_BITS - 1);
	time_list values = { 0 };

	for (uint64_t left = 1 + any_below(MOST_VALUES); left > 0; left--)
		*array_push(&values) = base + any_of_bits(bits);
	time_list_sort(&values);
	return values;
}

static void assert_is_quantile(double found, const time_list *values, double share)
{
	size_t rank = (size_t)ceil(share * (double)values->count);
	double truth = (double)values->items[MAX(rank, 1) - 1];

	if (!(fabs(found - truth) <= MOST_ERROR * truth))
		fail_msg("the quantile %g is %.0f, and not %.1f", share, truth, found);
}

PROPERTY(any_quantile_is_within_half_a_bucket, 100)
{
	uint64_t counts[HISTOGRAM_BUCKETS] = { 0 };
	time_list values = any_values();
	double shares[] = { 0, any_share(), any_share(), 1 };

	array_each(value, &values)
		counts[histogram_bucket(*value)]++;
	for (size_t i = 0; i < LENGTH(shares); i++)
		assert_is_quantile(histogram_quantile(counts, LENGTH(counts), shares[i]), &values,
				   shares[i]);
	array_free(&values);
}

/* Deals the values out among ticks and threads. */
static struct scratch record_calls(const time_list *values)
{
	struct scratch scratch = scratch_begin(TARGET_COMMAND);
	size_t parts = 1 + any_below(60);
	struct part {
		uint64_t durations[HISTOGRAM_BUCKETS];
		uint64_t total, most;
	} *all = alloc_zeroed(parts, sizeof(*all));
	uint64_t now_ns = START_NS;

	writer_put(
		scratch.writer,
		&(struct record){ RECORD_TIMED_FUNCTION, .time_ns = START_NS,
				  .timed_function = { 1, .name = "f", .ticks_per_s = NS_PER_S } });
	array_each(value, values) {
		struct part *part = &all[any_below(parts)];

		part->durations[histogram_bucket(*value)]++;
		part->total += *value;
		part->most = MAX(part->most, *value);
	}
	for (const struct part *part = all; part < all + parts; part++) {
		now_ns += TICK_NS * (any_below(20) ? 1 : 1000);
		writer_put(scratch.writer,
			   &(struct record){ RECORD_CALLS, .time_ns = now_ns, .span_ns = TICK_NS,
					     .calls = { 1,
							1 + any_below(3),
							{ part->durations, HISTOGRAM_BUCKETS },
							part->total,
							.max_ticks = part->most } });
	}
	free(all);
	scratch_finish(&scratch);
	return scratch;
}

PROPERTY(merged_histograms_are_that_of_all_their_calls, 40)
{
	time_list values = any_values();
	struct scratch scratch = record_calls(&values);
	struct reader *reader = scratch_read(&scratch);
	struct selection selection = { .summing = any_below(2) ? SUM_ALWAYS : SUM_NEVER };
	uint64_t counts[HISTOGRAM_BUCKETS] = { 0 };
	struct report report;
	struct error err;

	assert_int_equal(report_build(&report, reader, &selection, &err), 0);

	const struct timed_function *function = report.calls.functions.items[0];
	struct counts merged = { function->sum.durations.items, function->sum.durations.count };

	array_each(value, &values)
		counts[histogram_bucket(*value)]++;
	for (size_t i = 0; i < LENGTH(counts); i++)
		assert_int_equal(counts_at(merged, i), counts[i]);
	assert_int_equal(function->sum.max_ticks, values.items[values.count - 1]);
	assert_is_quantile(function->latency.p50_ns, &values, 0.5);
	assert_is_quantile(function->latency.p99_ns, &values, 0.99);
	assert_is_quantile(function->latency.p999_ns, &values, 0.999);
	report_free(&report);
	reader_close(reader);
	array_free(&values);
	close(scratch.fd);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(any_quantile_is_within_half_a_bucket),
		cmocka_unit_test(merged_histograms_are_that_of_all_their_calls),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
