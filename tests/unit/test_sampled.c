#include "judged.h"

#include "analyze/sampled/annotate.h"

static struct error err;

static void end_and_judge(struct judged *judged, struct scratch *scratch)
{
	writer_put(scratch->writer, &(struct record){ RECORD_END, .time_ns = START_NS + NS_PER_S });
	judge_all(judged, scratch);
}

/* The name of the function that was found, or the error. */
static const char *annotate(struct judged *judged, const char *name)
{
	struct event_profiles *events = event_profiles_of(&judged->report);

	annotation_free(events->annotation);
	if (report_annotate(&judged->report, name, &err) < 0)
		return err.message;
	return events->annotation->function->name;
}

TEST(a_function_is_found_by_its_short_name_unless_that_is_ambiguous)
{
	const char *names[] = { "net::Ring<net::Packet>::push", "net::parse<4>", "ui::parse",
				"copy.constprop.0", "copy_all" };
	struct scratch scratch = scratch_begin(TARGET_COMMAND);
	struct judged judged;

	for (size_t i = 0; i < LENGTH(names); i++)
		scratch_sample(&scratch, i, 1, 1, names[i]);
	end_and_judge(&judged, &scratch);
	assert_string_equal(annotate(&judged, "push"), names[0]);
	assert_string_equal(annotate(&judged, "net::parse"), names[1]);
	assert_string_equal(annotate(&judged, "test:ui::parse"), names[2]);
	assert_string_equal(annotate(&judged, "copy"), names[3]);
	assert_string_equal(annotate(&judged, "parse"),
			    "'parse' could be 2 functions: test:net::parse<4>, test:ui::parse");
	assert_non_null(strstr(annotate(&judged, "Packet"), "no function called"));
	assert_non_null(strstr(annotate(&judged, ""), "no function called"));
	judged_free(&judged);
}

TEST(code_whose_parts_disagree_is_read_as_far_as_it_goes)
{
	const uint64_t sizes[] = { 2, 0, UINT64_MAX }, files[] = { UINT64_MAX, 2 };
	struct scratch scratch = scratch_begin(TARGET_COMMAND);
	struct judged judged;

	scratch_sample(&scratch, 0, 1, 1, "main");
	writer_put(scratch.writer,
		   &(struct record){ RECORD_CODE, .time_ns = START_NS,
				     .code = { .module = "/bin/test",
					       .function = "main",
					       .instructions = "ret",
					       .names = "a.c",
					       .sizes = { sizes, LENGTH(sizes) },
					       .files = { files, LENGTH(files) } } });
	end_and_judge(&judged, &scratch);
	assert_string_equal(annotate(&judged, "main"), "main");

	const struct instruction *first =
		judged.report.event_profiles->annotation->listings.items[0].instructions.items;

	assert_string_equal(first->text, "ret");
	assert_string_equal(first->file, "");
	assert_int_equal(first->weight.samples, 1);
	judged_free(&judged);
}

struct touch {
	uint64_t tid, offset, access;
};

static enum sharing_kind classify(const struct touch *touches, size_t count)
{
	struct scratch scratch = scratch_begin(TARGET_COMMAND);
	struct judged judged;

	writer_put(
		scratch.writer,
		&(struct record){ RECORD_SAMPLED_EVENT, .time_ns = START_NS,
				  .sampled_event = { .id = 1, .purpose = SAMPLED_FOR_SHARING } });
	for (size_t i = 0; i < count; i++)
		writer_put(scratch.writer,
			   &(struct record){
				   RECORD_EVENT_SAMPLE, .time_ns = START_NS,
				   .event_sample = { .event = 1,
						     .tid = touches[i].tid,
						     .stack = scratch_stack(&scratch, "work"),
						     .access = touches[i].access,
						     .address = 0x1000 + touches[i].offset } });
	end_and_judge(&judged, &scratch);
	assert_int_equal(judged.report.event_profiles->sharing.contended.count, 1);

	enum sharing_kind kind = judged.report.event_profiles->sharing.contended.items[0]->kind;

	judged_free(&judged);
	return kind;
}

TEST(sharing_is_true_only_where_the_same_bytes_are_written)
{
	const uint64_t taken = ACCESS_LOAD | ACCESS_HITM;
	const struct touch handed_over[] = { { 1, 8, ACCESS_STORE }, { 2, 8, taken } };
	const struct touch read_beside[] = { { 1, 0, ACCESS_STORE },
					     { 1, 8, taken },
					     { 2, 8, taken } };
	const struct touch next_line[] = { { 1, 64, ACCESS_STORE }, { 2, 56, taken } };

	assert_int_equal(classify(handed_over, LENGTH(handed_over)), SHARING_TRUE);
	assert_int_equal(classify(read_beside, LENGTH(read_beside)), SHARING_FALSE);
	assert_int_equal(classify(next_line, LENGTH(next_line)), SHARING_UNKNOWN);
}

TEST(further_samples_count_as_overhead_at_the_rate_that_they_came)
{
	struct scratch scratch = scratch_begin(TARGET_COMMAND);
	struct judged judged;

	writer_put(scratch.writer,
		   &(struct record){ RECORD_SAMPLED_EVENT, .time_ns = START_NS,
				     .sampled_event = { .id = 1,
							.samples_per_s = 1000,
							.sample_cost_ns = 10000 } });
	for (int i = 0; i < 100; i++)
		writer_put(scratch.writer,
			   &(struct record){
				   RECORD_EVENT_SAMPLE, .time_ns = START_NS,
				   .event_sample = { .event = 1,
						     .stack = scratch_stack(&scratch, "work") } });
	end_and_judge(&judged, &scratch);
	assert_within(judged.report.overhead.sampling_pct, 0.1, 1e-6);
	judged_free(&judged);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_function_is_found_by_its_short_name_unless_that_is_ambiguous),
		cmocka_unit_test(code_whose_parts_disagree_is_read_as_far_as_it_goes),
		cmocka_unit_test(sharing_is_true_only_where_the_same_bytes_are_written),
		cmocka_unit_test(further_samples_count_as_overhead_at_the_rate_that_they_came),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
