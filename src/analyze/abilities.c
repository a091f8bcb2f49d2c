#include "analyze/abilities.h"

#include "analyze/report.h"

static struct abilities *abilities_of(struct report *report)
{
	if (!report->abilities)
		report->abilities = alloc_zeroed(1, sizeof(*report->abilities));
	return report->abilities;
}

static void take_ability(struct report *report, struct ability_record ability)
{
	struct ability_record *kept = table_get(&abilities_of(report)->list, ability.what,
						strlen(ability.what) + 1, sizeof(*kept));

	*kept = ability;
	kept->what = arena_string(&report->strings, ability.what);
	kept->detail = arena_string(&report->strings, ability.detail);
	kept->remedy = arena_string(&report->strings, ability.remedy);
}

static void take_test(struct report *report, struct self_test_record test)
{
	struct self_test_record *kept = table_get(&abilities_of(report)->tests, test.name,
						  strlen(test.name) + 1, sizeof(*kept));

	*kept = test;
	kept->name = arena_string(&report->strings, test.name);
	kept->unit = arena_string(&report->strings, test.unit);
	kept->why = arena_string(&report->strings, test.why);
}

static void take(struct report *report, const struct record *record)
{
	if (record->type == RECORD_ABILITY)
		take_ability(report, record->ability);
	else if (record->type == RECORD_SELF_TEST)
		take_test(report, record->self_test);
}

static void finish(struct report *report)
{
	struct abilities *abilities = report->abilities;
	size_t passed = 0, failed = 0;

	if (!abilities || !table_count(&abilities->tests))
		return;
	table_each(struct self_test_record, test, &abilities->tests) {
		passed += test->outcome == TEST_PASSED;
		failed += test->outcome == TEST_FAILED;
	}
	if (failed) {
		abilities->belief = BELIEF_LOST;
		abilities->conclusion = arena_printf(
			&report->strings,
			"Do not believe the counters here: %zu of the %zu tests that ran failed.",
			failed, passed + failed);
	} else if (passed == table_count(&abilities->tests)) {
		abilities->belief = BELIEF_EARNED;
		abilities->conclusion = "The counters here can be believed: every test passed.";
	} else if (passed) {
		abilities->belief = BELIEF_EARNED;
		abilities->conclusion = arena_printf(
			&report->strings,
			"The counters that were tested can be believed: %zu passed, %zu skipped.",
			passed, table_count(&abilities->tests) - passed);
	} else {
		abilities->conclusion = "Cannot tell: no counter could be tested here.";
	}
}

static void release(struct report *report)
{
	if (!report->abilities)
		return;
	table_free(&report->abilities->list);
	table_free(&report->abilities->tests);
	free(report->abilities);
}

const struct analysis abilities_analysis = { .take = take, .finish = finish, .free = release };

bool self_test_failed(const struct report *report)
{
	return report->abilities && report->abilities->belief == BELIEF_LOST;
}

const char *test_outcome_name(const struct self_test_record *test)
{
	if (test->outcome == TEST_PASSED)
		return "passed";
	return test->outcome == TEST_FAILED ? "failed" : "skipped";
}
