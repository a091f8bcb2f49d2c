#include <elf.h>
#include <unistd.h>
#include <whystall.h>

#include "probe/regions/sites.h"
#include "unit.h"

#define ADDRESS 0x10000

struct note {
	Elf64_Nhdr header;
	char owner[12];
	int32_t distance;
	char name[8];
};

static const struct note good = { { 9, 10, WHYSTALL_NOTE_TYPE }, "whystall", -64, "parse" };

static size_t sites_in(struct note note, size_t bytes, bool *has_newer)
{
	struct region_sites sites = { 0 };

	region_sites_parse(&sites, &note, bytes, ADDRESS, "module");

	size_t count = sites.list.count;

	*has_newer = sites.has_newer;
	region_sites_free(&sites);
	return count;
}

/* Programs in the field have these very bytes. */
TEST(test_version_1_stays_as_it_is)
{
	struct region_sites sites = { 0 };

	region_sites_parse(&sites, &good, sizeof(good), ADDRESS, "module");
	assert_int_equal(sites.list.count, 1);
	assert_string_equal(sites.list.items[0].name, "parse");
	assert_int_equal(sites.list.items[0].address, ADDRESS + 24 - 64);
	region_sites_free(&sites);

	assert_int_equal(WHYSTALL_NOTE_TYPE, 1);
	assert_int_equal(WHYSTALL_CODE_BYTES, 65536);
	assert_int_equal(offsetof(struct whystall_site, segment), 8);
	assert_int_equal(offsetof(struct whystall_site, secret), 16);
	assert_int_equal(offsetof(struct whystall_probe, entry_offset), 8);
	assert_int_equal(sizeof(struct whystall_region), 64);
	assert_int_equal(sizeof(whystall_thread_1), 32);
}

TEST(test_bad_notes_are_passed_over)
{
	struct note huge = good, endless = good, foreign = good, newer = good;
	bool has_newer;

	huge.header.n_descsz = UINT32_MAX;
	endless.name[5] = 's';
	foreign.owner[0] = 'W';
	newer.header.n_type++;
	for (size_t bytes = 0; bytes < sizeof(good); bytes++)
		assert_int_equal(sites_in(good, bytes, &has_newer), 0);
	assert_int_equal(sites_in(huge, sizeof(good), &has_newer), 0);
	assert_int_equal(sites_in(endless, sizeof(good), &has_newer), 0);
	assert_int_equal(sites_in(foreign, sizeof(good), &has_newer), 0);
	assert_false(has_newer);
	assert_int_equal(sites_in(newer, sizeof(good), &has_newer), 0);
	assert_true(has_newer);
}

/* A note that points into code, where whystall must never write. */
__asm__(".pushsection .text\n .balign 8\n .Lnot_data: .quad 0, 0, 0\n .popsection\n"
	".pushsection .note.whystall, \"a\", \"note\"\n .balign 4\n .long 9, 10, 1\n"
	".asciz \"whystall\"\n .balign 4\n .long .Lnot_data - .\n .asciz \"stray\"\n .balign 4\n"
	".popsection");

TEST(test_only_sites_in_data_are_found)
{
	struct region_sites sites = { 0 };
	struct memory memory;
	struct error err;

	WHYSTALL_SCOPE(our_own);
	assert_int_equal(memory_open(&memory, getpid(), &err), 0);
	region_sites_read(&sites, &memory);
	assert_int_equal(sites.list.count, 1);
	assert_string_equal(sites.list.items[0].name, "our_own");
	region_sites_free(&sites);
	memory_close(&memory);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_version_1_stays_as_it_is),
		cmocka_unit_test(test_bad_notes_are_passed_over),
		cmocka_unit_test(test_only_sites_in_data_are_found),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
