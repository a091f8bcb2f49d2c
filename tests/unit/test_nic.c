#include <stdio.h>
#include <string.h>

#include "glossary/glossary.h"
#include "hardware/nic_drivers.h"
#include "unit.h"

struct name {
	char text[64];
};

static struct name with_number(const char *pattern)
{
	struct name name;

	snprintf(name.text, sizeof(name.text), "%s", pattern);
	if (strchr(name.text, '#'))
		*strchr(name.text, '#') = '7';
	return name;
}

static bool is_explained(const char *name)
{
	const struct subject *subject;
	char wanted[128], names[1024];

	snprintf(wanted, sizeof(wanted), "|%s|", name);
	for (size_t i = 0; (subject = glossary_subject(i)); i++)
		for (const struct term *term = subject->terms;
		     term < subject->terms + subject->count; term++) {
			snprintf(names, sizeof(names), "|%s|%s|", term->name, term->aliases ?: "");
			if (strstr(names, wanted))
				return true;
		}
	return false;
}

static void check_explained(const struct nic_counter *counter)
{
	for (; counter->pattern; counter++)
		if (!is_explained(counter->pattern))
			fail_msg("%s is not in the glossary", counter->pattern);
}

static void every_counter_is_explained(void **state __attribute__((unused)))
{
	check_explained(nic_kernel_counters);
	check_explained(nic_dpdk_counters);
	for (size_t i = 0; i < nic_driver_count; i++)
		check_explained(nic_drivers[i].counters);
}

static void no_row_hides_another_or_marks_another_driver(void **state __attribute__((unused)))
{
	for (const struct nic_driver *driver = nic_drivers; driver < nic_drivers + nic_driver_count;
	     driver++)
		for (const struct nic_counter *row = driver->counters; row->pattern; row++) {
			struct name name = with_number(row->pattern);
			long number;

			assert_ptr_equal(nic_counter_find(driver, name.text, &number), row);
			assert_int_equal(number, strchr(row->pattern, '#') ? 7 : -1);
			assert_ptr_equal(nic_driver_marked_by(name.text, driver->dpdk) ?: driver,
					 driver);
		}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_counter_is_explained),
		cmocka_unit_test(no_row_hides_another_or_marks_another_driver),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
