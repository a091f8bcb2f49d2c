/* Recordings whose checksums hold but whose figures are nonsense must still give a report. */
#include "recording.h"

#include <jansson.h>

#include "present/flame.h"
#include "present/folded.h"
#include "present/json.h"
#include "present/text.h"
#include "recording/schema.h"

#define RECORDINGS 100
#define MAX_RECORDS 200
#define MAX_COUNTS 70

#define ANY_OF(list) ((list)[random() % LENGTH(list)])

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

static const char *any_text(void)
{
	static const char *const texts[] = { "",     "a",      "1e999", "\x1b[2J\xff\n",
					     "%s%n", "</svg>", "a,b" };

	return ANY_OF(texts);
}

static uint64_t any_time(void)
{
	return random() % 100 ? START_NS + random() % (2 * NS_PER_S) : any_number();
}

static void put_any_record(struct scratch *scratch)
{
	static const char *const stacks[] = { "", "main", "main;a;a", "\xff;</svg>" };
	struct record record = { .type = 1 + random() % (RECORD_TYPE_COUNT - 1),
				 .time_ns = any_time(),
				 .span_ns = any_number() };
	const struct schema *schema = schema_of(record.type);
	uint64_t counts[2 * MAX_COUNTS];

	if (!schema)
		return;
	for (size_t i = 0; i < LENGTH(counts); i++)
		counts[i] = any_number();
	for (size_t i = 0; i < schema->field_count; i++) {
		void *value = (char *)&record + schema->fields[i].offset;

		switch (schema->fields[i].kind) {
		case FIELD_NUMBER:
			*(uint64_t *)value = any_number();
			break;
		case FIELD_REAL:
			*(double *)value = (double)(int64_t)any_number();
			break;
		case FIELD_STRING:
			*(const char **)value = any_text();
			break;
		case FIELD_COUNTS:
			*(struct counts *)value = (struct counts){ counts + random() % MAX_COUNTS,
								   random() % MAX_COUNTS };
			break;
		case FIELD_STACK:
			*(const struct stack **)value = scratch_stack(scratch, ANY_OF(stacks));
			break;
		}
	}
	/* A report lists every batch size up to this, which is sound but slow. */
	if (record.type == RECORD_DPDK_RX)
		record.dpdk_rx.burst_limit %= MAX_COUNTS;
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

TEST(nonsense_gives_a_report_in_which_names_stay_text)
{
	for (unsigned seed = 1; seed <= RECORDINGS; seed++) {
		struct scratch scratch = scratch_begin(TARGET_COMMAND);
		struct report report;
		struct verdict verdict;
		struct error err;

		srandom(seed);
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
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(nonsense_gives_a_report_in_which_names_stay_text),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
