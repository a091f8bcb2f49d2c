/* Moving instructions, and judging the functions of this very process. */
#include <dlfcn.h>
#include <unistd.h>

#include "probe/patch/slot.h"
#include "unit.h"

#define FROM UINT64_C(0x400000)
#define TO UINT64_C(0x300000)

#define assert_moves(original, expected) \
	check_move(original, sizeof(original) - 1, expected, sizeof(expected) - 1)

static struct instruction decoded(const char *bytes, size_t size)
{
	struct instruction instruction;

	assert_true(instruction_decode(&instruction, (const uint8_t *)bytes, size, FROM));
	assert_int_equal(instruction.length, size);
	return instruction;
}

static void check_move(const char *original, size_t size, const char *expected, size_t length)
{
	struct instruction instruction = decoded(original, size);
	struct emitter out = { .address = TO };

	assert_true(can_move(&instruction));
	emit_moved(&out, &instruction);
	assert_false(out.has_failed);
	assert_int_equal(out.length, length);
	assert_memory_equal(out.bytes, expected, length);
}

TEST(operands_keep_their_address)
{
	assert_moves("\x48\x89\xe5", "\x48\x89\xe5");
	assert_moves("\x48\x8b\x05\x10\x00\x00\x00", "\x48\x8b\x05\x10\x00\x10\x00");
	/* An immediate follows the distance. */
	assert_moves("\x83\x3d\x10\x00\x00\x00\x07", "\x83\x3d\x10\x00\x10\x00\x07");
	assert_moves("\xff\x25\x10\x00\x00\x00", "\xff\x25\x10\x00\x10\x00");
}

TEST(branches_grow_and_keep_their_condition)
{
	assert_moves("\x7c\x10", "\x0f\x8c\x0c\x00\x10\x00");
	assert_moves("\x3e\x75\x10", "\x0f\x85\x0d\x00\x10\x00");
	assert_moves("\x0f\x84\x10\x00\x00\x00", "\x0f\x84\x10\x00\x10\x00");
	assert_moves("\xeb\x10", "\xe9\x0d\x00\x10\x00");
}

TEST(calls_return_to_their_old_place)
{
	assert_moves("\xe8\x10\x00\x00\x00", "\xff\x35\x05\x00\x00\x00"
					     "\xe9\x0a\x00\x10\x00"
					     "\x05\x00\x40\x00\x00\x00\x00\x00");
	assert_moves("\xff\x50\x08", "\xff\x35\x03\x00\x00\x00"
				     "\xff\x60\x08"
				     "\x03\x00\x40\x00\x00\x00\x00\x00");
}

TEST(some_instructions_cannot_move)
{
	static const char *const stuck[] = { "\xe2\x10", "\xe3\x10", "\x0f\x05", "\xff\x54\x24\x08",
					     "\xc7\xf8\x01\x01\x01\x01" };

	for (size_t i = 0; i < LENGTH(stuck); i++) {
		struct instruction instruction = decoded(stuck[i], strlen(stuck[i]));

		assert_false(can_move(&instruction));
	}
}

TEST(what_is_out_of_reach_fails)
{
	struct instruction load = decoded("\x8b\x05\x10\x01\x01\x01", 6);
	struct emitter out = { .address = FROM + (UINT64_C(1) << 32) };

	emit_moved(&out, &load);
	assert_true(out.has_failed);
}

static struct planner own_planner(void)
{
	struct planner planner = { 0 };
	struct error err;

	assert_int_equal(search_open(&planner.search, getpid(), &err), 0);
	return planner;
}

static void close_planner(struct planner *planner)
{
	planner_free(planner);
	search_close(planner->search);
}

static const char *objection_to(struct planner *planner, const char *query)
{
	found_functions found = { 0 };
	struct error err;
	struct plan plan;

	assert_int_equal(search_find(planner->search, query, &found, &err), 0);
	const char *objection = plan_function(planner, found.items->address, &plan);
	array_free(&found);
	return objection ?: "none";
}

TEST(unsafe_functions_are_refused_with_the_reason)
{
	static const char *const cases[][2] = {
		{ "libc:setjmp", "returns twice" },
		{ "libc:vfork", "returns twice" },
		{ "libc:clone", "another stack" },
		{ "libc:swapcontext", "switches stacks" },
		{ "libc:dlsym", "return address" },
		{ "libc:dlopen", "return address" },
		{ "test_patch:_start", "entry point" },
		{ "libc:malloc", "none" },
		{ "libc:printf", "none" },
		{ "libc:longjmp", "none" },
	};
	struct planner planner = own_planner();

	for (size_t i = 0; i < LENGTH(cases); i++) {
		const char *objection = objection_to(&planner, cases[i][0]);

		if (!strstr(objection, cases[i][1]))
			fail_msg("%s: %s", cases[i][0], objection);
	}
	close_planner(&planner);
}

TEST(most_of_libc_can_be_hooked)
{
	struct planner planner = own_planner();
	struct loaded *libc = search_module_at(planner.search, (uintptr_t)dlsym(RTLD_NEXT, "abs"));
	size_t exported = 0;
	size_t hookable = 0;
	struct plan plan;

	assert_non_null(libc);
	array_each(symbol, &libc->symbols) {
		exported += symbol->is_exported;
		hookable += symbol->is_exported && !plan_function(&planner, symbol->address, &plan);
	}
	assert_true(exported > 1000);
	assert_in_range(100 * hookable, 95 * exported, 100 * exported - 1);
	close_planner(&planner);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(operands_keep_their_address),
		cmocka_unit_test(branches_grow_and_keep_their_condition),
		cmocka_unit_test(calls_return_to_their_old_place),
		cmocka_unit_test(some_instructions_cannot_move),
		cmocka_unit_test(what_is_out_of_reach_fails),
		cmocka_unit_test(unsafe_functions_are_refused_with_the_reason),
		cmocka_unit_test(most_of_libc_can_be_hooked),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
