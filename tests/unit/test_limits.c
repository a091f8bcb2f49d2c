/*
 * The limits of docs/limits.md that no input of a test's size could pass. Each count is set to
 * where such an input would have brought it.
 */
#include "unit.h"

#include "import/perf_data/stream.h"
#include "import/perf_data/world.h"
#include "import/samples/set.h"
#include "recording/dictionary.h"

#define MILLION_STACKS (1 << 20)

TEST(a_profile_stops_at_30_million_samples)
{
	struct stack_pool pool = { 0 };
	struct sample_set set = { .pool = &pool };
	struct set_sample sample = { .event = sample_set_event(&set, "cycles") };

	assert_true(sample_set_add(&set, sample));
	set.samples.count = 30000000;
	assert_false(sample_set_add(&set, sample));
	assert_non_null(strstr(set.flaw, "over 30000000 samples"));
	assert_int_equal(sample.event->samples, 1);
	sample_set_close(&set);
}

TEST(a_perf_data_stops_at_200_million_records)
{
	struct perf_event_header records[3];
	struct perf_file file = { .data_bytes = sizeof(records) };
	struct perf_stream stream;
	struct perf_record record;

	for (size_t i = 0; i < LENGTH(records); i++)
		records[i] = (struct perf_event_header){ PERF_OWN_ROUND_END, 0, sizeof(*records) };
	file.in = fmemopen(records, sizeof(records), "r");
	perf_stream_open(&stream, &file);
	assert_true(perf_stream_next(&stream, &record));
	stream.records = 200000000 - 1;
	assert_true(perf_stream_next(&stream, &record));
	assert_false(perf_stream_next(&stream, &record));
	assert_non_null(strstr(file.flaw, "more records"));
	perf_stream_close(&stream);
	fclose(file.in);
}

TEST(a_perf_data_stops_at_8_million_processes_and_mappings)
{
	const uint32_t ids[] = { 2, 1, 2, 1, 0, 0 };
	struct perf_record birth = { PERF_RECORD_FORK, .body = { (const char *)ids, sizeof(ids) } };
	struct perf_file file = { 0 };
	struct world world;

	world_open(&world, &file);
	world.things = 8000000 - 2;
	assert_true(world_change(&world, birth));
	assert_false(world_change(&world, birth));
	world_close(&world);
}

/* Of a dictionary that claims so many stacks before it, and then defines three. */
static size_t stacks_after(uint64_t claimed)
{
	struct stack_store store = { 0 };
	struct dictionary_reader dictionary = { .store = &store };
	byte_buffer content = { 0 };
	size_t entry = wire_begin_entry(&content, DICTIONARY_NUMBERING);

	wire_put_bytes(&content, "\0\0", 2);
	wire_put_number(&content, claimed);
	wire_end_entry(&content, entry);
	entry = wire_begin_entry(&content, DICTIONARY_CALLS);
	wire_put_bytes(&content, "\0\1\1\1", 4);
	wire_end_entry(&content, entry);
	dictionary_load(&dictionary, (struct wire){ content.items, content.items + content.count });

	size_t count = dictionary.stacks.count;

	dictionary_forget(&dictionary);
	store_free(&store);
	array_free(&content);
	return count;
}

TEST(a_segment_has_at_most_a_million_stacks)
{
	assert_int_equal(stacks_after(10), 13);
	assert_int_equal(stacks_after(MILLION_STACKS - 1), MILLION_STACKS);
	assert_int_equal(stacks_after(MILLION_STACKS + 1), 3);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_profile_stops_at_30_million_samples),
		cmocka_unit_test(a_perf_data_stops_at_200_million_records),
		cmocka_unit_test(a_perf_data_stops_at_8_million_processes_and_mappings),
		cmocka_unit_test(a_segment_has_at_most_a_million_stacks),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
