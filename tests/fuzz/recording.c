/* A recording, through to the report. The reserved word of its header says what is asked of it. */
#include "fuzz.h"
#include "present/json.h"
#include "present/text.h"
#include "recording/chunk.h"

enum {
	ASK_SUMMED = 1 << 0,
	ASK_RANGE = 1 << 1,
	ASK_THREAD = 1 << 2,
	ASK_EVERY_WAY = 1 << 3,
};

static void report_on_hosts(const struct reader *reader, const struct selection *selection)
{
	struct hosts hosts;
	struct error err;

	if (hosts_judge(&hosts, reader, selection, &err) == 0) {
		FILE *out = alloc_check(fopencookie(NULL, "w", (cookie_io_functions_t){ 0 }));

		hosts_measure_steps(&hosts);
		text_hosts_write(out, &hosts, DETAIL_FULL);
		json_hosts_write(out, &hosts);
		fclose(out);
	}
	hosts_free(&hosts);
}

void fuzz_recording(struct input input)
{
	struct selection selection = { 0 };
	struct file_header header;
	struct reader *reader;
	struct error err;

	if (reader_open(&reader, file_make("run.why", input), &err) < 0)
		return;
	EXPECT(reader_host_count(reader) <= MOST_HOSTS);
	memcpy(&header, input.bytes, sizeof(header));
	if (header.reserved & ASK_RANGE)
		selection = (struct selection){ .from_s = 0.15, .to_s = 2.5 };
	if (header.reserved & ASK_SUMMED)
		selection.summing = SUM_ALWAYS;
	if (header.reserved & ASK_THREAD)
		*array_push(&selection.threads) = "1000";
	if (reader_host_count(reader) > 1)
		report_on_hosts(reader, &selection);
	else
		report_on(reader, &selection, header.reserved & ASK_EVERY_WAY);
	array_free(&selection.threads);
	reader_close(reader);
}
