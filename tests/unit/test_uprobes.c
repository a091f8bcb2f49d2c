#include "collect/calls/uprobes/exits.h"
#include "collect/calls/uprobes/pairing.h"
#include "unit.h"

#define CALLER 0x4000

/* With no margin, every call is kept whole. */
static int set_up(void **state)
{
	static struct pairing pairing;

	pairing = (struct pairing){ .board = pairing_new_board(), .tid = 7 };
	*state = &pairing;
	return 0;
}

static int tear_down(void **state)
{
	struct pairing *pairing = *state;

	pairing_free_board(pairing->board);
	pairing_free(pairing);
	return 0;
}

static void hit(struct pairing *pairing, enum hit_kind kind, uint64_t time_ns, uint64_t stack)
{
	pairing_take(pairing, &(struct hit){ .kind = kind,
					     .function = 1,
					     .time_ns = time_ns,
					     .stack = stack,
					     .return_address = CALLER });
}

static void assert_durations(const struct pairing *pairing, const uint64_t *expected, size_t count)
{
	const struct call_entry *entries = pairing->board->entries;

	assert_int_equal(pairing->board->entries_taken, count);
	for (size_t i = 0; i < count; i++)
		assert_int_equal(entries[i].end - entries[i].timing.start, expected[i]);
}

static void test_coroutines_end_in_any_order(void **state)
{
	hit(*state, HIT_ENTRY, 100, 0x9000);
	hit(*state, HIT_ENTRY, 110, 0x5000);
	hit(*state, HIT_RETURNING, 130, 0x9000);
	hit(*state, HIT_RETURNING, 170, 0x5000);
	assert_durations(*state, (uint64_t[]){ 30, 60 }, 2);
}

static void test_an_abandoned_call_lends_its_start_to_none(void **state)
{
	hit(*state, HIT_ENTRY, 100, 0x9000);
	hit(*state, HIT_ENTRY, 500, 0x9000);
	hit(*state, HIT_RETURNING, 510, 0x9000);
	hit(*state, HIT_RETURNING, 600, 0x9000);
	hit(*state, HIT_ENTRY, 700, 0x9000);
	pairing_take(*state, &(struct hit){ HIT_RETURNING, 1, 900, 0x9000, CALLER + 8, .cpu = 0 });
	assert_durations(*state, (uint64_t[]){ 10 }, 1);
}

static void test_nothing_spans_a_loss(void **state)
{
	struct pairing *pairing = *state;

	hit(pairing, HIT_ENTRY, 50, 0x9000);
	hit(pairing, HIT_RETURNED, 60, 0x9000);
	hit(pairing, HIT_ENTRY, 100, 0x9000);
	pairing_forget(pairing);
	hit(pairing, HIT_RETURNED, 9000, 0x9000);
	hit(pairing, HIT_ENTRY, 9010, 0x9000);
	hit(pairing, HIT_RETURNED, 9030, 0x9000);
	assert_durations(pairing, (uint64_t[]){ 10, 20 }, 2);
	assert_int_equal(pairing->board->entries[1].timing.previous_end, 0);
}

static void test_open_calls_are_bounded(void **state)
{
	struct pairing *pairing = *state;

	for (uint64_t depth = 0; depth <= PAIRING_MAX_OPEN; depth++) {
		assert_false(pairing->was_too_deep);
		hit(pairing, HIT_ENTRY, 100 + depth, 0x90000 - 16 * depth);
	}
	assert_true(pairing->was_too_deep);
	assert_int_equal(pairing->open.count, PAIRING_MAX_OPEN);
}

TEST(test_arm64_branches)
{
	static const struct {
		uint32_t instruction;
		enum arm64_flow flow;
		int64_t distance;
	} cases[] = {
		{ 0xd65f03c0, ARM64_RETURNS, 0 },	   /* ret */
		{ 0xd65f0fff, ARM64_RETURNS, 0 },	   /* retab */
		{ 0xd65f0020, ARM64_JUMPS_INDIRECTLY, 0 }, /* ret x1 */
		{ 0xd61f0220, ARM64_JUMPS_INDIRECTLY, 0 }, /* br x17 */
		{ 0xd71f0a11, ARM64_JUMPS_INDIRECTLY, 0 }, /* braa x16, x17 */
		{ 0xd63f0020, ARM64_GOES_ON, 0 },	   /* blr x1 */
		{ 0x94000004, ARM64_GOES_ON, 0 },	   /* bl */
		{ 0x17fffffe, ARM64_BRANCHES, -8 },	   /* b */
		{ 0x54000081, ARM64_BRANCHES, 16 },	   /* b.ne */
		{ 0xb5ffffe0, ARM64_BRANCHES, -4 },	   /* cbnz x0 */
		{ 0x3607ffc0, ARM64_BRANCHES, -8 },	   /* tbz w0, 0 */
	};

	for (size_t i = 0; i < LENGTH(cases); i++) {
		int64_t distance = 0;

		assert_int_equal(arm64_flow(cases[i].instruction, &distance), cases[i].flow);
		assert_int_equal(distance, cases[i].distance);
	}
}

#define pairing_test(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		pairing_test(test_coroutines_end_in_any_order),
		pairing_test(test_an_abandoned_call_lends_its_start_to_none),
		pairing_test(test_nothing_spans_a_loss),
		pairing_test(test_open_calls_are_bounded),
		cmocka_unit_test(test_arm64_branches),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
