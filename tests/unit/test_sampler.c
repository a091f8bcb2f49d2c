#include <errno.h>

#include "base/clock.h"
#include "collect/perf/decode.h"
#include "collect/sampler/cost.h"
#include "collect/sampler/plan.h"
#include "collect/sampler/rate_limit.h"
#include "unit.h"

TEST(the_fitted_rate_is_the_highest_prime_within_the_budget)
{
	assert_int_equal(plan_fit_hz(25000), 79);
	assert_int_equal(plan_fit_hz(8000), 241);
}

TEST(the_fitted_rate_is_sane_whatever_was_measured)
{
	assert_int_equal(plan_fit_hz(1), 997);
	assert_int_equal(plan_fit_hz(0), 97);
	assert_int_equal(plan_fit_hz(UINT64_MAX), 11);
}

/* A dummy event stands for the counter that a hypervisor offers and never advances. */
TEST(an_event_that_never_fires_is_found_out)
{
	struct perf_event_attr attr = perf_event_describe(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);
	struct error err;
	uint64_t cost_ns;

	attr.sample_period = COST_PERIOD_NS;
	int result = cost_measure(&attr, &cost_ns, &err);
	if (result == -EACCES || result == -EPERM) {
		print_message("%s\n", err.message);
		skip();
	}
	assert_int_equal(result, -ENODATA);

	attr.config = PERF_COUNT_SW_CPU_CLOCK;
	assert_int_equal(cost_measure(&attr, &cost_ns, &err), 0);
	assert_true(cost_ns > 0);
}

static void note(struct rate_limit *limit, uint32_t type, uint64_t id, const char *name,
		 uint64_t us)
{
	struct {
		struct perf_event_header header;
		struct perf_origin origin;
	} record = { { type, 0, sizeof(record) }, { .time_ns = us * NS_PER_US, .event_id = id } };

	rate_limit_take(limit, &record.header, name);
}

TEST(throttling_is_timed_for_each_event_on_each_cpu)
{
	struct rate_limit limit = { .sampled_ns = 1500 * NS_PER_US };

	note(&limit, PERF_RECORD_UNTHROTTLE, 1, "", 900);
	note(&limit, PERF_RECORD_THROTTLE, 1, "", 1000);
	note(&limit, PERF_RECORD_THROTTLE, 2, "", 1100);
	note(&limit, PERF_RECORD_THROTTLE, 3, "branches", 1200);
	note(&limit, PERF_RECORD_UNTHROTTLE, 1, "", 1500);
	note(&limit, PERF_RECORD_UNTHROTTLE, 2, "", 1600);
	note(&limit, PERF_RECORD_UNTHROTTLE, 3, "branches", 1750);
	assert_int_equal(rate_limit_missed_pct(&limit, ""), 40);
	assert_int_equal(rate_limit_missed_pct(&limit, "branches"), 20);
	rate_limit_free(&limit);
}

/* As on a CPU without ticks, by a thread that then sleeps for a second. */
TEST(a_rare_throttle_is_not_worth_telling)
{
	struct rate_limit limit = { .sampled_ns = 400 * NS_PER_MS };

	note(&limit, PERF_RECORD_THROTTLE, 1, "", 400000);
	note(&limit, PERF_RECORD_UNTHROTTLE, 1, "", 1400000);
	assert_int_equal(rate_limit_missed_pct(&limit, ""), 0);
	rate_limit_free(&limit);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_fitted_rate_is_the_highest_prime_within_the_budget),
		cmocka_unit_test(the_fitted_rate_is_sane_whatever_was_measured),
		cmocka_unit_test(an_event_that_never_fires_is_found_out),
		cmocka_unit_test(throttling_is_timed_for_each_event_on_each_cpu),
		cmocka_unit_test(a_rare_throttle_is_not_worth_telling),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
