/* The JSON report's abilities and self_test sections. */
#include "analyze/abilities.h"
#include "present/json_parts.h"

static void put_ability(json_t *object, const struct ability_record *ability)
{
	put_text(object, "what", ability->what);
	put_flag(object, "available", ability->available);
	put_known_text(object, ability->available ? "detail" : "why", ability->detail);
	put_known_text(object, "remedy", ability->remedy);
}

static void put_test(json_t *object, const struct self_test_record *test)
{
	put_text(object, "name", test->name);
	put_text(object, "outcome", test_outcome_name(test));
	put_text(object, "unit", test->unit);
	put_figure(object, "expected_low", test->lowest);
	put_figure(object, "expected_high", test->highest);
	if (test->outcome == TEST_PASSED || test->outcome == TEST_FAILED)
		put_figure(object, "measured", test->measured);
	put_known_text(object, "why", test->why);
}

void json_put_abilities(json_t *root, const struct report *report)
{
	const struct abilities *abilities = report->abilities;

	if (!abilities)
		return;

	json_t *list = put_array(root, "abilities");
	table_each(struct ability_record, ability, &abilities->list)
		put_ability(push_object(list), ability);
	if (!abilities->conclusion)
		return;

	json_t *self_test = put_object(root, "self_test");
	if (abilities->belief != BELIEF_UNTESTED)
		put_flag(self_test, "believable", abilities->belief == BELIEF_EARNED);
	put_text(self_test, "conclusion", abilities->conclusion);

	json_t *tests = put_array(self_test, "tests");
	table_each(struct self_test_record, test, &abilities->tests)
		put_test(push_object(tests), test);
}
