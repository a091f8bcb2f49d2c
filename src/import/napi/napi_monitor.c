/*
 * napi_monitor, from prototype-kernel, prints for each period the whole machine's NAPI polls by
 * their packets, and then their totals. Full polls come last, so a table that was cut would show a
 * saturated CPU as an idle one: only whole periods count.
 */
#include <errno.h>

#include "base/clock.h"
#include "base/units.h"
#include "import/napi/napi.h"

#define TITLE "NAPI RX bulking"
#define PERIOD_LABEL "period:"
#define ROW "bulk["
#define TOTAL "NAPI-"
#define BUDGET 64
#define AGREEMENT 0.98
#define LONGEST_PERIOD_S 86400
#define IMPOSSIBLE_POLLS 1e15

struct period {
	uint64_t batches[BUDGET + 1];
	long last_batch; /* -1 before the first row */
	double seconds;	 /* from the title, or else from the rows' rates */
	bool titled;
	double polls;
	double total_polls; /* as the lines below the table have it */
};

struct reading {
	struct import *import;
	struct document *document;
	struct period period;
	uint64_t elapsed_ns;
};

static bool recognises(struct document *document)
{
	const struct line *row = document_find(document, ROW);

	return document_find(document, TITLE) || (row && strstr(row->text, "pps)"));
}

static bool is_whole(const struct period *period)
{
	bool has_start = period->titled || (period->total_polls > 0 &&
					    period->polls >= period->total_polls * AGREEMENT);
	bool has_end = period->last_batch == BUDGET || period->total_polls > 0;

	return has_start && has_end && period->polls >= period->total_polls * AGREEMENT &&
	       period->seconds > 0 && period->seconds < LONGEST_PERIOD_S;
}

static void end_period(struct reading *reading)
{
	const struct period *period = &reading->period;
	struct record record = {
		.type = RECORD_NAPI_POLLS,
		.napi_polls = { .queue = NAPI_ANY,
				.cpu = NAPI_ANY,
				.budget = BUDGET,
				.full_polls = period->batches[BUDGET],
				.batches = { period->batches, LENGTH(period->batches) } },
	};

	if (is_whole(period)) {
		for (size_t batch = 0; batch <= BUDGET; batch++)
			record.napi_polls.packets += batch * period->batches[batch];
		record.span_ns = (uint64_t)(period->seconds * NS_PER_S);
		reading->elapsed_ns += record.span_ns;
		record.time_ns = reading->import->origin_ns + reading->elapsed_ns;
		writer_put(reading->import->writer, &record);
	}
	reading->period = (struct period){ .last_batch = -1 };
}

/* The text between a mark and the next of some others, without the blanks around it. */
static const char *between(struct document *document, const char *text, const char *start,
			   const char *ends)
{
	if (!(text = strstr(text, start)))
		return "";
	text += strlen(start);
	text += strspn(text, " \t");

	size_t length = strcspn(text, ends);
	if (!text[length])
		return "";
	while (length && strchr(" \t", text[length - 1]))
		length--;
	return arena_printf(&document->memory, "%.*s", (int)length, text);
}

static void read_title(struct reading *reading, const char *text)
{
	const char *number = between(reading->document, text, PERIOD_LABEL, ")");
	struct period *period = &reading->period;

	end_period(reading);
	period->titled = number_printed(number, &period->seconds);
}

static int read_row(struct reading *reading, const struct line *line, struct error *err)
{
	struct document *document = reading->document;
	struct period *period = &reading->period;
	long batch = strtol(between(document, line->text, ROW, "]"), NULL, 10);
	double polls, pps;

	if (batch < 0 || batch > BUDGET ||
	    !number_whole(between(document, line->text, "]", "("), &polls) ||
	    polls > IMPOSSIBLE_POLLS)
		return line->may_be_cut ? 0
					: document_error(document, line, err,
							 "this row of napi_monitor is damaged");
	if (batch <= period->last_batch)
		end_period(reading);
	period->last_batch = batch;
	period->batches[batch] = (uint64_t)polls;
	period->polls += polls;
	if (!period->titled && number_whole(between(document, line->text, "(", "p"), &pps))
		period->seconds = ratio(polls * (double)batch, pps);
	return 0;
}

static int read_line(struct reading *reading, const struct line *line, struct error *err)
{
	const char *text = line->text + strspn(line->text, " \t");
	double polls;

	if (strncmp(text, TITLE, strlen(TITLE)) == 0)
		read_title(reading, text);
	else if (strncmp(text, ROW, strlen(ROW)) == 0)
		return read_row(reading, line, err);
	else if (strncmp(text, TOTAL, strlen(TOTAL)) == 0 &&
		 number_whole(between(reading->document, text, ",", "a"), &polls))
		reading->period.total_polls += polls;
	return 0;
}

static int read_all(struct import *import, const document_list *documents, struct error *err)
{
	struct reading reading = { .import = import, .period.last_batch = -1 };

	array_each(document, documents) {
		reading.document = *document;
		array_each(line, &(*document)->lines)
			if (read_line(&reading, line, err) < 0)
				return -EINVAL;
		end_period(&reading);
	}
	if (!reading.elapsed_ns)
		import_unavailable(import, "NAPI polls",
				   "napi_monitor's table is cut, and a part of it would mislead",
				   "include a whole period, from '" TITLE "' to 'NAPI-ksoftirqd'");
	return 0;
}

const struct importer napi_monitor_importer = { "napi_monitor", recognises, read_all, NULL };
