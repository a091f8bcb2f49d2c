/* What memory's peaks rest on: the table of DIMMs, and the loops that measure. */
#include "unit.h"

#include <string.h>

#include "base/array.h"
#include "collect/memory/loops.h"
#include "hardware/memory/dimms.h"

TEST(a_table_of_dimms_may_be_cut_anywhere)
{
	static const uint8_t table[] = {
		17, 0x17, [0x0c] = 1, [0x10] = 1, [0x15] = 0x80, 0x0c, 'A', '1', 0, 0,
	};
	struct dimms dimms;
	struct error err;

	for (size_t size = 1; size <= sizeof(table); size++) {
		uint8_t *cut = memcpy(alloc_zeroed(size, 1), table, size);

		assert_int_equal(dimms_parse(&dimms, cut, size, NULL, 1, &err) == 0,
				 size == sizeof(table));
		free(cut);
	}
	assert_int_equal(dimms.bytes_per_s, 25600000000);
}

TEST(loops_store_what_they_should_and_no_more)
{
	enum {
		COUNT = 4096 / sizeof(double)
	};
	static _Alignas(64) double streams[LOOP_STREAMS][COUNT + 8];
	static const double stored[TRAFFIC_KINDS] = { 1, 0.5, 2, 2 + 0.5 * 3 };

	for (enum traffic traffic = 0; traffic < TRAFFIC_KINDS; traffic++) {
		struct loop loops[LOOP_CHOICES];

		for (size_t left = loops_for(traffic, loops); left--;) {
			for (size_t stream = 0; stream < LOOP_STREAMS; stream++)
				for (size_t i = 0; i < LENGTH(streams[0]); i++)
					streams[stream][i] = (double)stream + 1;
			loops[left].run((char *)streams[0], (char *)streams[1], (char *)streams[2],
					(char *)streams[3], COUNT * sizeof(double));
			for (size_t i = 0; i < LENGTH(streams[0]); i++)
				assert_true(streams[0][i] == (i < COUNT ? stored[traffic] : 1));
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_table_of_dimms_may_be_cut_anywhere),
		cmocka_unit_test(loops_store_what_they_should_and_no_more),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
