/* Loopback has neither a slow way back nor a drifting clock, so here they are made up. */
#include <stdlib.h>

#include "base/clock.h"
#include "remote/offset.h"
#include "unit.h"

#define BEHIND_NS (-(int64_t)(1000 * NS_PER_S))
#define START_NS (5000 * NS_PER_S)

static int64_t ahead_at(uint64_t time_ns, int64_t drift_ppm)
{
	return BEHIND_NS + (int64_t)(time_ns - START_NS) * drift_ppm / 1000000;
}

/* Every answer but the third also waits in a queue. */
static void burst(struct clock_offset *offset, uint64_t now_ns, uint64_t out_ns, uint64_t back_ns,
		  int64_t drift_ppm)
{
	for (int answer = 1, goes_on = true; goes_on; answer++) {
		uint64_t read_ns = now_ns + out_ns;
		uint64_t heard_ns = read_ns + back_ns + (answer == 3 ? 0 : 50 * NS_PER_MS);

		goes_on = offset_take(offset, now_ns, read_ns + ahead_at(read_ns, drift_ppm),
				      heard_ns);
		now_ns = heard_ns;
	}
}

TEST(the_error_covers_a_path_that_is_slow_one_way)
{
	struct clock_offset offset = { 0 };

	burst(&offset, START_NS, 0, 8 * NS_PER_MS, 0);

	struct offset_estimate estimate = offset_estimate(&offset);

	assert_int_equal(estimate.error_ns, 4 * NS_PER_MS);
	assert_true((uint64_t)llabs(estimate.ahead_ns - BEHIND_NS) <= estimate.error_ns);
}

TEST(the_error_covers_drift_over_the_whole_run_and_no_more)
{
	struct clock_offset offset = { 0 };

	for (uint64_t second = 0; second <= 100; second++)
		burst(&offset, START_NS + second * NS_PER_S,
		      second == 50 ? 300 * NS_PER_MS : 100 * NS_PER_US, 100 * NS_PER_US, -20);

	struct offset_estimate estimate = offset_estimate(&offset);

	assert_in_range(estimate.error_ns, 1090 * NS_PER_US, 1110 * NS_PER_US);
	for (uint64_t second = 0; second <= 100; second++)
		assert_true((uint64_t)llabs(estimate.ahead_ns -
					    ahead_at(START_NS + second * NS_PER_S, -20)) <=
			    estimate.error_ns);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_error_covers_a_path_that_is_slow_one_way),
		cmocka_unit_test(the_error_covers_drift_over_the_whole_run_and_no_more),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
