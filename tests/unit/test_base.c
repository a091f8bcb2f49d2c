#include "unit.h"

#include "base/array.h"
#include "base/cpus.h"
#include "base/file.h"
#include "base/table.h"
#include "base/text.h"
#include "base/units.h"

static void assert_owned_text(char *got, const char *expected)
{
	assert_string_equal(got, expected);
	free(got);
}

TEST(cpu_lists_round_trip)
{
	cpu_set_t cpus;
	struct error err;

	assert_int_equal(cpus_parse(&cpus, "8, 0-2,3,10-11\n", &err), 0);
	assert_owned_text(cpus_format(&cpus), "0-3,8,10-11");
}

TEST(bad_cpu_lists_are_quoted_back)
{
	static const char *const bad[] = { "", "1,", "3-1", "-1", "1x", "0-99999", "1;2" };
	cpu_set_t cpus;
	struct error err;

	for (size_t i = 0; i < LENGTH(bad); i++) {
		assert_true(cpus_parse(&cpus, bad[i], &err) < 0);
		assert_non_null(strstr(err.message, bad[i]));
	}
}

TEST(fields_match_whole_names)
{
	const char *text = "nonvoluntary:\t7\nvoluntary_x: 1\nvoluntary   :   42\n";
	uint64_t value = 0;

	assert_true(file_field_number(text, "voluntary", &value));
	assert_int_equal(value, 42);
	assert_false(file_field_number(text, "volunt", &value));
}

TEST(a_table_allows_removal_while_walking)
{
	struct table table = { 0 };
	int sum = 0;

	for (int key = 0; key < 1000; key++)
		*(int *)table_get(&table, &key, sizeof(key), sizeof(int)) = key;
	table_each(int, value, &table)
		if (*value >= 4)
			table_remove(&table, value);
	table_each(int, value, &table)
		sum += *value;
	assert_int_equal(sum, 6);
	assert_int_equal(table_count(&table), 4);
	table_free(&table);
}

TEST(hostile_text_is_made_harmless)
{
	assert_owned_text(text_valid("a\xff\n\xc3\xa9\xc3"), "a\uFFFD\n\u00E9\uFFFD");
	assert_owned_text(text_printable("\x1b[2J\xc2\x9b\n"), "\uFFFD[2J\uFFFD\uFFFD");
	assert_int_equal(text_columns("a\u65E5"), 3);
	assert_int_equal(text_fit("a\u65E5b", 2), 1);
	assert_int_equal(text_fit("a\u65E5b", 3), 4);
}

TEST(figures_keep_three_digits)
{
	assert_string_equal(units_time(6500).text, "6.50 us");
	assert_string_equal(units_time(999.7e6).text, "1.00 s");
	assert_string_equal(units_scaled(43.14e6, "pps").text, "43.1 Mpps");
	assert_string_equal(units_scaled(0, "pps").text, "0 pps");
	assert_string_equal(units_count(1234567).text, "1,234,567");
	assert_string_equal(units_percent(99.99).text, ">99.9%");
	assert_string_equal(units_percent(percent(1, 0)).text, "-");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(cpu_lists_round_trip),
		cmocka_unit_test(bad_cpu_lists_are_quoted_back),
		cmocka_unit_test(fields_match_whole_names),
		cmocka_unit_test(a_table_allows_removal_while_walking),
		cmocka_unit_test(hostile_text_is_made_harmless),
		cmocka_unit_test(figures_keep_three_digits),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
