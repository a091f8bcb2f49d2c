/* Shortening names for a table. */
#include "unit.h"

#include "base/array.h"
#include "base/text.h"
#include "present/names.h"

static const struct {
	const char *name;
	size_t columns;
	const char *fitted;
} cases[] = {
	{ "net::Queue<int>::push", 21, "net::Queue<int>::push" },
	{ "net::Queue<std::pair<int, int>>::push", 25, "net::Queue<..>::push" },
	{ "llvm::FoldingSetBase::InsertNode", 18, "..Base::InsertNode" },
	{ "<net::Queue<fn() -> u64> as Drop>::drop", 32, "<net::Queue<..> as Drop>::drop" },
	{ "net::operator<(net::Address const&, int)", 28, "net::operator<(..onst&, int)" },
	{ "Sema::Lookup(Result&, Context*, bool)", 24, "Sema::Lookup(..t*, bool)" },
	{ "librte_net_null.so.23.0+0x4370", 17, "librt..3.0+0x4370" },
	{ "\u6f22\u5b57\u6f22\u5b57::\u6f22\u5b57\u6f22\u5b57", 7, "..\u6f22\u5b57" },
};

TEST(a_name_keeps_what_tells_it_apart)
{
	for (size_t i = 0; i < LENGTH(cases); i++) {
		char *name = alloc_string(cases[i].name);

		name_fit(name, cases[i].columns);
		assert_string_equal(name, cases[i].fitted);
		free(name);
	}
}

TEST(a_name_fits_any_width)
{
	for (size_t i = 0; i < LENGTH(cases); i++) {
		for (size_t columns = 2; columns < strlen(cases[i].name); columns++) {
			char *name = alloc_string(cases[i].name);

			name_fit(name, columns);
			assert_in_range(text_columns(name), 1, columns);
			free(name);
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_name_keeps_what_tells_it_apart),
		cmocka_unit_test(a_name_fits_any_width),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
