/* A summed range must say what its events say, whichever summaries there are. */
#include "forwarded.h"
#include "property.h"

#include <sys/sendfile.h>

#include "recording/index.h"
#include "recording/schema.h"
#include "verdict/phases.h"

#define SECONDS 110
/* Under the sanitizers each takes seconds. */
#ifdef __SANITIZE_ADDRESS__
#define RANGES 1
#else
#define RANGES 8
#endif
/* Counts that shared the PMU are rounded when they are merged. */
#define TOLERANCE 1e-4

static struct scratch recorded;

/*
 * The note on summing, sentences that say when a ring was full, and what a gap gets from the
 * samples in it and the packet rate around it.
 */
static const char *const coarser_paths[] = {
	".unavailable",
	".verdict.summary",
	".verdict.next_step",
	".findings.summary",
	".findings.advice",
	".gaps.outliers.arrived_packets",
	".gaps.outliers.bystanders",
	".gaps.ports.fill_ns",
	".gaps.ports.needed_ring",
};

static bool is_coarser(const char *path)
{
	for (size_t i = 0; i < LENGTH(coarser_paths); i++)
		if (strcmp(path, coarser_paths[i]) == 0)
			return true;
	return false;
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the report */
static size_t count_differences(json_t *a, json_t *b, const char *path)
{
	double x = json_number_value(a), y = json_number_value(b);
	size_t count = 0, index;
	const char *key;
	json_t *member;

	if (json_is_object(a) && json_is_object(b) && json_object_size(a) == json_object_size(b)) {
		json_object_foreach(a, key, member)
		{
			char *below = alloc_printf("%s.%s", path, key);

			if (!is_coarser(below))
				count += count_differences(member, json_object_get(b, key), below);
			free(below);
		}
		return count;
	}
	if (json_is_array(a) && json_is_array(b) && json_array_size(a) == json_array_size(b)) {
		json_array_foreach(a, index, member) count +=
			count_differences(member, json_array_get(b, index), path);
		return count;
	}
	if (json_equal(a, b) || (json_is_real(a) && fabs(x - y) <= TOLERANCE * fabs(x)))
		return 0;
	print_error("%s differs: %.12g and %.12g\n", path, x, y);
	return 1;
}

static void assert_same(json_t *a, json_t *b)
{
	size_t differences = count_differences(a, b, "");

	json_decref(a);
	json_decref(b);
	assert_int_equal(differences, 0);
}

static void assert_sums_are_exact(const struct scratch *scratch, struct selection selection)
{
	print_message("from %.3f to %.3f\n", selection.from_s, selection.to_s);
	assert_same(figures(scratch, selection, SUM_NEVER),
		    figures(scratch, selection, SUM_ALWAYS));
}

typedef bool chunk_test(const struct chunk_header *header);

/* A copy of the first bytes, less the chunks that are unwanted, or with those damaged. */
static struct scratch copy(off_t bytes, chunk_test *is_unwanted, bool damages)
{
	struct scratch scratch = { .fd = memfd_create("copy", 0) };
	struct chunk_index index = { 0 };
	struct error err;

	assert_true(sendfile(scratch.fd, recorded.fd, &(off_t){ 0 }, bytes) > 0);
	assert_int_equal(chunk_index_build(&index, scratch.fd, "copy", &err), 0);
	array_each(chunk, &index.chunks) {
		off_t at = chunk->payload_offset - (damages ? 0 : (off_t)sizeof(chunk->header));

		if (is_unwanted && is_unwanted(&chunk->header))
			assert_int_equal(pwrite(scratch.fd, "oops", 4, at), 4);
	}
	array_free(&index.chunks);
	return scratch;
}

static off_t recorded_bytes(void)
{
	return lseek(recorded.fd, 0, SEEK_END);
}

static struct selection any_range(void)
{
	double length_s = pow(SECONDS, 0.4 + 0.6 * any_share());
	double from_s = (SECONDS - length_s) * any_share();

	return (struct selection){ from_s, .to_s = from_s + length_s };
}

TEST(the_whole_has_the_figures_of_its_events)
{
	assert_sums_are_exact(&recorded, (struct selection){ 0 });
}

PROPERTY(so_has_any_range, RANGES)
{
	assert_sums_are_exact(&recorded, any_range());
}

PROPERTY(so_have_any_threads, 1)
{
	const char *pollers[] = { "lcore-0", "lcore-1", "lcore-2" };
	const char *threads[] = { ANY_OF(pollers), "crypto-3" };
	struct selection selection = any_range();

	selection.threads = (typeof(selection.threads)){ threads, 2, 2 };
	assert_sums_are_exact(&recorded, selection);
}

static bool is_summary(const struct chunk_header *header)
{
	return header->kind > CHUNK_EVENTS;
}

TEST(damaged_summaries_lose_nothing)
{
	struct scratch damaged = copy(recorded_bytes(), is_summary, true);
	struct selection all = { 0 };

	assert_same(figures(&recorded, all, SUM_ALWAYS), figures(&damaged, all, SUM_ALWAYS));
	close(damaged.fd);
}

static bool is_of_early_events(const struct chunk_header *header)
{
	return header->kind == CHUNK_EVENTS && header->first_ns > START_NS + 2 * NS_PER_S &&
	       header->last_ns < START_NS + 38 * NS_PER_S;
}

TEST(events_that_a_summary_stands_for_are_not_read)
{
	struct scratch damaged = copy(recorded_bytes(), is_of_early_events, true);
	struct selection range = { .to_s = 50 };

	assert_same(figures(&recorded, range, SUM_ALWAYS), figures(&damaged, range, SUM_ALWAYS));
	close(damaged.fd);
}

PROPERTY(a_file_cut_anywhere_sums_to_what_it_holds, 2)
{
	double share = 0.2 + 0.4 * any_share();
	struct scratch cut = copy((off_t)(share * (double)recorded_bytes()), NULL, false);

	assert_sums_are_exact(&cut, (struct selection){ 0 });
	close(cut.fd);
}

static bool is_of_first_segment(const struct chunk_header *header)
{
	return header->segment == 0;
}

TEST(summaries_do_not_bring_back_a_segment_that_was_taken_out)
{
	struct scratch rest = copy(recorded_bytes(), is_of_first_segment, false);

	assert_sums_are_exact(&rest, (struct selection){ 0 });
	close(rest.fd);
}

static json_t *timed_function(json_t *root)
{
	return json_array_get(json_object_get(root, "calls"), 0);
}

static json_int_t integer(json_t *object, const char *key)
{
	return json_integer_value(json_object_get(object, key));
}

static size_t count_longer(json_t *outliers, json_int_t least_ns)
{
	size_t count = 0, index;
	json_t *outlier;

	json_array_foreach(outliers, index, outlier) count +=
		integer(outlier, "duration_ns") > least_ns && json_object_get(outlier, "events");
	return count;
}

TEST(of_many_slow_calls_all_are_counted_and_the_longest_explained)
{
	struct scratch busy = record((struct forwarder_plan){ 24, 100, 45, 5, .slow_per_s = 10 });
	json_t *every = figures(&busy, (struct selection){ 0 }, SUM_NEVER);
	json_t *summed = figures(&busy, (struct selection){ 0 }, SUM_ALWAYS);
	json_t *all = json_object_get(timed_function(every), "outliers");
	json_t *kept = json_object_get(timed_function(summed), "outliers");
	char *notes = json_dumps(json_object_get(summed, "unavailable"), 0);

	assert_int_equal(json_array_size(all), 6 * 450);
	assert_int_equal(json_array_size(kept), SUMMED_SLOW_CALLS);
	assert_int_equal(integer(timed_function(summed), "slow_calls"), json_array_size(all));
	assert_int_equal(integer(timed_function(summed), "outliers_dropped"),
			 json_array_size(all) - SUMMED_SLOW_CALLS);
	assert_in_range(count_longer(kept, 40 * NS_PER_US), 500, SUMMED_SLOW_CALLS - 1);
	assert_int_equal(count_longer(kept, 40 * NS_PER_US), count_longer(all, 40 * NS_PER_US));
	assert_non_null(strstr(notes, "the shorter slow calls"));
	assert_non_null(strstr(notes, "the shorter gaps"));
	free(notes);
	json_decref(every);
	json_decref(summed);
	close(busy.fd);
}

TEST(a_summed_phase_s_verdict_names_its_own_functions)
{
	struct scratch scratch = scratch_begin(TARGET_PROCESS);
	struct selection selection = { .summing = SUM_ALWAYS };
	const uint64_t tick_ns = 100 * NS_PER_MS;
	struct report report;
	struct verdict verdict;
	struct error err;

	writer_put(scratch.writer, &(struct record){ RECORD_SAMPLING, .time_ns = START_NS,
						     .sampling = { "cycles", 100 } });
	for (uint64_t tick = 1; tick <= 100; tick++) {
		bool works = tick > 50;

		writer_put(
			scratch.writer,
			&(struct record){ RECORD_SCHEDULING, .time_ns = START_NS + tick * tick_ns,
					  .span_ns = tick_ns,
					  .scheduling = { 1, .running_ns = works ? tick_ns : 1000,
							  .voluntary_switches = !works } });
		for (uint64_t i = 1; i <= 10; i++)
			scratch_sample(&scratch, tick * tick_ns - i, 1, works ? 1 : 9,
				       works ? "main;crunch" : "main;doze");
	}
	scratch_finish(&scratch);

	struct reader *reader = scratch_read(&scratch);
	assert_int_equal(report_build(&report, reader, &selection, &err), 0);
	verdict_reach_by_phase(&verdict, &report,
			       &(struct report_origin){ &reader, 1, &selection });
	assert_int_equal(verdict.phases.count, 2);
	assert_non_null(strstr(verdict.phases.items[1].verdict.advice, "crunch"));
	verdict_free(&verdict);
	report_free(&report);
	reader_close(reader);
	close(scratch.fd);
}

static bool has_summary_of_stacks(const struct scratch *scratch)
{
	struct chunk_index index = { 0 };
	struct error err;
	bool found = false;

	assert_int_equal(chunk_index_build(&index, scratch->fd, "test", &err), 0);
	array_each(chunk, &index.chunks)
		found |= chunk->header.kind == CHUNK_STACKS_SUMMARY;
	array_free(&index.chunks);
	return found;
}

/* Long enough for a summary of stacks. The waits of thread 0 are what older summaries hold. */
static void expect_server(uint64_t waiter, const char *other_waits_in, const char *id)
{
	struct scratch scratch = scratch_begin(TARGET_PROCESS);
	const struct stack *stacks[] = { scratch_stack(&scratch, "main;epoll_wait"),
					 scratch_stack(&scratch, other_waits_in) };
	const uint64_t tick_ns = 100 * NS_PER_MS, waits = 300;

	for (uint64_t now_ns = START_NS + tick_ns; now_ns < START_NS + 24 * NS_PER_S;
	     now_ns += tick_ns) {
		for (uint64_t i = 0; i < LENGTH(stacks); i++) {
			writer_put(scratch.writer,
				   &(struct record){
					   RECORD_SCHEDULING, .time_ns = now_ns, .span_ns = tick_ns,
					   .scheduling = { 1 + i, .running_ns = tick_ns / 20,
							   .voluntary_switches = waits } });
			for (uint64_t wait = 0; wait < waits; wait++)
				writer_put(scratch.writer,
					   &(struct record){
						   RECORD_WAIT,
						   .time_ns = now_ns - wait * tick_ns / waits,
						   .span_ns = tick_ns / waits / 2,
						   .wait = { waiter * (1 + i), 0, stacks[i] } });
		}
	}
	scratch_finish(&scratch);
	assert_true(has_summary_of_stacks(&scratch));

	json_t *root = figures(&scratch, (struct selection){ 0 }, SUM_ALWAYS);
	assert_string_equal(json_string_value(json_object_get(
				    json_array_get(json_object_get(root, "findings"), 0), "id")),
			    id);
	json_decref(root);
	close(scratch.fd);
}

TEST(a_summed_server_that_waits_for_requests_is_not_blocked)
{
	expect_server(1, "main;accept4", "waiting-for-work");
	expect_server(1, "work;fsync", "mostly-blocked");
	expect_server(0, "work;fsync", "pooled-waits");
}

static json_t *judged(const struct scratch *scratch, bool with_second_thread)
{
	struct selection selection = { .summing = SUM_ALWAYS };
	struct reader *reader = scratch_read(scratch);
	struct early_phases *early =
		with_second_thread ? early_phases_begin(reader, &selection) : NULL;
	struct report report;
	struct verdict verdict;
	struct error err;

	assert_int_equal(report_build(&report, reader, &selection, &err), 0);
	verdict_reach_with_early(&verdict, &report,
				 &(struct report_origin){ &reader, 1, &selection }, early);
	assert_true(verdict.phases.count > 1);

	json_t *root = json_report(&report, &verdict);
	verdict_free(&verdict);
	report_free(&report);
	reader_close(reader);
	return root;
}

TEST(phases_are_the_same_if_a_second_thread_judges_them)
{
	struct scratch scratch = record((struct forwarder_plan){ 4, 50, 15, 5, .slow_per_s = 1 });

	assert_same(judged(&scratch, true), judged(&scratch, false));
	close(scratch.fd);
}

TEST(all_of_a_type_s_fields_merge_or_none)
{
	for (uint64_t type = 0; type < RECORD_TYPE_COUNT; type++) {
		const struct schema *schema = schema_of(type);

		for (size_t i = 0; schema && i < schema->field_count; i++)
			assert_int_equal(!schema->fields[i].merge, !schema->fields[0].merge);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_whole_has_the_figures_of_its_events),
		cmocka_unit_test(so_has_any_range),
		cmocka_unit_test(so_have_any_threads),
		cmocka_unit_test(damaged_summaries_lose_nothing),
		cmocka_unit_test(events_that_a_summary_stands_for_are_not_read),
		cmocka_unit_test(a_file_cut_anywhere_sums_to_what_it_holds),
		cmocka_unit_test(summaries_do_not_bring_back_a_segment_that_was_taken_out),
		cmocka_unit_test(of_many_slow_calls_all_are_counted_and_the_longest_explained),
		cmocka_unit_test(a_summed_phase_s_verdict_names_its_own_functions),
		cmocka_unit_test(a_summed_server_that_waits_for_requests_is_not_blocked),
		cmocka_unit_test(phases_are_the_same_if_a_second_thread_judges_them),
		cmocka_unit_test(all_of_a_type_s_fields_merge_or_none),
	};

	recorded = record((struct forwarder_plan){ 4, 1200, SECONDS, 10, .slow_per_s = 1 });
	return cmocka_run_group_tests(tests, NULL, NULL);
}
