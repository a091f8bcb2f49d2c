#include <errno.h>

#include "collect/sampler/cost.h"
#include "collect/sampler/plan.h"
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

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_fitted_rate_is_the_highest_prime_within_the_budget),
		cmocka_unit_test(the_fitted_rate_is_sane_whatever_was_measured),
		cmocka_unit_test(an_event_that_never_fires_is_found_out),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
