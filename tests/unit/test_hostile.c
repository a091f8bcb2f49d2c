/* Recordings whose checksums hold but whose figures are nonsense must still give a report. */
#include "any_record.h"

#include <jansson.h>

#include "present/flame.h"
#include "present/folded.h"
#include "present/json.h"
#include "present/text.h"

#define RECORDINGS 100
#define MAX_RECORDS 200

/* Mostly small, so that records refer to each other. */
static uint64_t any_number(void)
{
	static const uint64_t edges[] = { 32,
					  1000,
					  NS_PER_MS,
					  100 * NS_PER_MS,
					  UINT32_MAX,
					  INT64_MAX,
					  (uint64_t)INT64_MAX + 1,
					  UINT64_MAX };

	return random() % 2 ? (uint64_t)random() % 3 : ANY_OF(edges);
}

static const char *any_stack(void)
{
	static const char *const stacks[] = { "", "main", "main;a;a", "\xff;</svg>" };

	return ANY_OF(stacks);
}

static uint64_t any_time(void)
{
	return random() % 100 ? START_NS + random() % (2 * NS_PER_S) : any_number();
}

static void put_any_record(struct scratch *scratch)
{
	struct any_values any = { any_number, .stack = any_stack };
	struct record record = any_record(scratch, &any);

	record.time_ns = any_time();
	/* A report lists every batch size up to this, which is sound but slow. */
	if (record.type == RECORD_DPDK_RX)
		record.dpdk_rx.burst_limit %= MOST_COUNTS;
	writer_put(scratch->writer, &record);
}

static void present_every_way(const struct report *report, const struct verdict *verdict)
{
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	json_report_write(out, report, verdict);
	fflush(out);

	json_t *parsed = json_loads(text, 0, NULL);
	assert_non_null(parsed);
	json_decref(parsed);

	text_report_write(out, report, verdict, DETAIL_SUMMARY);
	text_report_write(out, report, verdict, DETAIL_FULL);
	folded_write(out, report);
	flame_write(out, report);
	fclose(out);
	assert_null(strchr(text, '\x1b'));
	free(text);
}

PROPERTY(nonsense_gives_a_report_in_which_names_stay_text, RECORDINGS)
{
	struct scratch scratch = scratch_begin(TARGET_COMMAND);
	struct report report;
	struct verdict verdict;
	struct error err;

	for (long left = random() % MAX_RECORDS; left > 0; left--)
		put_any_record(&scratch);
	scratch_finish(&scratch);

	struct reader *reader = scratch_read(&scratch);
	struct selection all = { .summing = random() % 3 ? SUM_NEVER : SUM_ALWAYS };
	assert_int_equal(report_build(&report, reader, &all, &err), 0);
	verdict_reach(&verdict, &report);
	present_every_way(&report, &verdict);
	verdict_free(&verdict);
	report_free(&report);
	reader_close(reader);
	close(scratch.fd);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(nonsense_gives_a_report_in_which_names_stay_text),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
