/* Slices that a real run gives only by chance. */
#include "recording.h"

#include "present/export/export.h"

#define TID 7

static void put_span(struct scratch *scratch, uint64_t from_us, uint64_t to_us,
		     struct record record)
{
	record.time_ns = START_NS + to_us * NS_PER_US;
	record.span_ns = (to_us - from_us) * NS_PER_US;
	writer_put(scratch->writer, &record);
}

/* Each has a fault from 40 to 45 us. */
static void put_call(struct scratch *scratch, uint64_t id, const char *name, uint64_t from_us,
		     uint64_t to_us)
{
	put_span(
		scratch, 0, 0,
		(struct record){ RECORD_TIMED_FUNCTION,
				 .timed_function = { id, .name = name, .ticks_per_s = NS_PER_S } });
	put_span(scratch, from_us, to_us,
		 (struct record){
			 RECORD_SLOW_CALL,
			 .slow_call = { id, TID, .caller = scratch_stack(scratch, "main") } });
	put_span(scratch, from_us, to_us,
		 (struct record){ RECORD_KERNEL_VIEW, .kernel_view = { .id = id, .tid = TID } });
	put_span(scratch, 40, 45,
		 (struct record){ RECORD_KERNEL_EVENT,
				  .kernel_event = { .view = id, .kind = KERNEL_PAGE_FAULT } });
}

/* "PHASE NAME TIME; " for each slice. Free it. */
static char *slices_of(struct reader *reader)
{
	struct report report;
	char *text, *list = alloc_string("");
	size_t size, index;
	FILE *out = open_memstream(&text, &size);
	json_t *trace, *event;

	assert_int_equal(
		report_build(&report, reader, &(struct selection){ 0 }, &(struct error){ 0 }), 0);
	chrome_write(out, &(struct export){ .report = &report });
	fclose(out);
	assert_non_null(trace = json_loads(text, 0, NULL));
	json_array_foreach(json_object_get(trace, "traceEvents"), index, event)
	{
		const char *phase, *name;
		char *earlier = list;
		double time_us;

		if (json_unpack(event, "{ss ss sF}", "ph", &phase, "name", &name, "ts", &time_us) <
		    0)
			continue;
		list = alloc_printf("%s%s %s %g; ", earlier, phase, name, time_us);
		free(earlier);
	}
	json_decref(trace);
	free(text);
	report_free(&report);
	return list;
}

TEST(a_shared_event_comes_once_and_an_overlap_gets_its_own_track)
{
	struct scratch scratch = scratch_begin(TARGET_PROCESS);

	put_call(&scratch, 1, "inner", 10, 50);
	put_call(&scratch, 2, "outer", 10, 60);
	put_call(&scratch, 3, "astride", 30, 90);
	scratch_finish(&scratch);

	struct reader *reader = scratch_read(&scratch);
	char *slices = slices_of(reader);

	assert_string_equal(
		slices, "X outer 10; X inner 10; b astride 30; e astride 90; X page-fault 40; ");
	free(slices);
	reader_close(reader);
	close(scratch.fd);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_shared_event_comes_once_and_an_overlap_gets_its_own_track),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
