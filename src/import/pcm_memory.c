/*
 * pcm-memory prints rates in MB/s, as a screen of boxes or as a row of CSV for each interval. Only
 * the sums for each socket and for the system are taken, and of those only DRAM's: where there is
 * persistent memory, the plain system figures include it and others stand beside them.
 */
#include "import/pcm_memory.h"

#include <ctype.h>
#include <fnmatch.h>
#include <math.h>

#include "base/clock.h"
#include "base/table.h"

#define SYSTEM (-1)
#define BYTES_PER_MB 1e6
#define MOST_MB_PER_S 1e9
#define MOST_INTERVAL_S 86400.0
#define LONGEST_LABEL 128
#define UNIT "(MB/s)"

enum {
	READ,
	WRITE,
	DIRECTIONS
};

struct what {
	int socket;
	int direction;
};

struct rate {
	struct what what;
	size_t interval;
	double mb_per_s;
};

struct reading {
	struct document *document;
	char decimal_mark;
	bool has_dram_sums;
	ARRAY(struct rate) rates;
	size_t interval;
	double interval_s; /* 0 unless the document tells */

	struct table seen; /* in this screen */
	int box_socket;	   /* in the layout for HBM, whose labels do not name it */

	struct fields owners, header; /* the two rows above the figures */
	const char *above;	      /* the last line that was not blank */
	char separator;
	double first_s;
};

static bool matches(const char *pattern, const char *label)
{
	return strlen(label) <= LONGEST_LABEL &&
	       fnmatch(pattern, label, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

static bool is_csv_header(const char *text)
{
	return strstr(text, "Read " UNIT) && strstr(text, "Write " UNIT) && !strchr(text, ':') &&
	       fields_separator(text);
}

static bool is_box_line(const char *text)
{
	return strstr(text, UNIT) && strchr(text, ':') &&
	       (strstr(text, " Mem Read") || strstr(text, " Mem Write") ||
		strstr(text, "Throughput" UNIT));
}

static bool recognises(struct document *document)
{
	array_each(line, &document->lines)
		if (is_csv_header(line->text) || is_box_line(line->text))
			return true;
	return false;
}

static int add_rate(struct reading *reading, const struct line *line, struct what what,
		    const char *text, struct error *err)
{
	double value;

	text += strspn(text, " \t");
	if (!number_real(text, reading->decimal_mark, &value) ||
	    !(value >= 0 && value <= MOST_MB_PER_S))
		return document_error(reading->document, line, err,
				      "'%s' is no possible rate in MB/s", text);
	*array_push(&reading->rates) = (struct rate){ what, reading->interval, value };
	return 0;
}

static int number_in(const char *text)
{
	return (int)(strtoul(text + strcspn(text, "0123456789"), NULL, 10) % INT16_MAX);
}

static bool box_label(const struct reading *reading, const char *label, struct what *what)
{
	what->direction = strcasestr(label, "Write") ? WRITE : READ;
	if (matches("*@(NODE|ND|SKT)*( )+([0-9]) Mem @(Read|Write)*", label))
		what->socket = number_in(label);
	else if (matches("*@(DDR4|DRAM) Mem @(Read|Write)*", label))
		what->socket = reading->box_socket;
	else if (matches(reading->has_dram_sums ? "*System DRAM @(Read|Write) *"
						: "*System @(Read|Write) *",
			 label))
		what->socket = SYSTEM;
	else
		return false;
	return true;
}

/* The system's figures end a screen. Where they are missing, one that comes again starts the next.
 */
static void note_seen(struct reading *reading, struct what what)
{
	struct what last = { SYSTEM, WRITE };

	if (table_find(&reading->seen, &what, sizeof(what)) ||
	    table_find(&reading->seen, &last, sizeof(last))) {
		table_free(&reading->seen);
		reading->interval++;
	}
	table_get(&reading->seen, &what, sizeof(what), 1);
}

static int read_boxes(struct reading *reading, const struct line *line, struct error *err)
{
	char *rest = arena_string(&reading->document->memory, line->text), *cell;
	int rc = 0;

	while (rc == 0 && (cell = strsep(&rest, "|"))) {
		const char *label = strsep(&cell, ":");
		struct what what;

		if (!cell || !box_label(reading, label, &what))
			continue;
		/* It always prints two decimals. */
		if (!rest && !matches("*[.,][0-9][0-9]*", cell))
			continue;
		note_seen(reading, what);
		for (char *end = strchr(cell, '\0'); end > cell && strchr(" \t-", end[-1]);)
			*--end = '\0';
		rc = add_rate(reading, line, what, cell, err);
	}
	return rc;
}

/* Where the row above the heading was lost, the sockets' columns are taken to come in order. */
static bool column_label(const struct reading *reading, size_t column, int *sockets,
			 struct what *what)
{
	const char *label = field_at(reading->header, column),
		   *owner = field_at(reading->owners, column);

	what->direction = strcasestr(label, "Write") ? WRITE : READ;
	if (matches("@(Mem|DDR4|DRAM) @(Read|Write) " UNIT, label))
		what->socket = matches("SKT+([0-9])", owner) ? number_in(owner)
							     : sockets[what->direction]++;
	else if (matches(reading->has_dram_sums ? "DRAM@(Read|Write)" : "@(Read|Write)", label))
		what->socket = SYSTEM;
	else
		return false;
	return true;
}

static void note_time(struct reading *reading, const char *text)
{
	double time_s = time_of_day_s(text);

	if (!reading->interval)
		reading->first_s = time_s;
	else if (!isnan(time_s - reading->first_s))
		reading->interval_s =
			seconds_between(reading->first_s, time_s) / (double)reading->interval;
}

static int read_row(struct reading *reading, const struct line *line, struct error *err)
{
	struct fields row =
		fields_of_row(&reading->document->memory, line->text, reading->separator);
	bool may_be_cut = line->may_be_cut || row.count < reading->header.count;
	int sockets[DIRECTIONS] = { 0 }, rc = 0;

	if (row.count < 2 || !isdigit((unsigned char)*field_at(row, 0))) {
		if (row.count == reading->header.count &&
		    isdigit((unsigned char)*field_at(row, row.count - 1)))
			document_doubt(reading->document, line,
				       "does not start as pcm-memory's rows do");
		return 0;
	}
	if (row.count + 1 < reading->header.count && line->may_be_cut)
		return 0;
	if (row.count + 1 < reading->header.count || *field_at(row, reading->header.count))
		return document_error(reading->document, line, err,
				      "it has %zu columns, and the heading has %zu", row.count,
				      reading->header.count);
	for (size_t i = 0; i < reading->header.count && rc == 0; i++) {
		struct what what;

		if (matches("Time", field_at(reading->header, i)))
			note_time(reading, field_at(row, i));
		else if (column_label(reading, i, sockets, &what) &&
			 !(may_be_cut && i + 1 >= row.count))
			rc = add_rate(reading, line, what, field_at(row, i), err);
	}
	reading->interval++;
	return rc;
}

static int read_line(struct reading *reading, const struct line *line, struct error *err)
{
	struct arena *arena = &reading->document->memory;
	const char *text = line->text;

	if (is_box_line(text))
		return read_boxes(reading, line, err);
	if (is_csv_header(text)) {
		reading->separator = fields_separator(text);
		reading->header = fields_of_row(arena, text, reading->separator);
		reading->owners = fields_of_row(arena, reading->above, reading->separator);
	} else if (strstr(text, "Processor socket")) {
		reading->box_socket = number_in(text);
	} else if (matches("Update every * seconds", text)) {
		number_printed(field_at(fields_of_words(arena, text), 2), &reading->interval_s);
	} else if (line->command) {
		reading->separator = 0;
	} else if (reading->separator) {
		return read_row(reading, line, err);
	}
	return 0;
}

/* Its sockets may not be all, and would then pull the machine's mean down. */
static void drop_cut_screen(struct import *import, struct reading *reading)
{
	size_t whole = reading->rates.count;

	while (whole && (reading->rates.items[whole - 1].what.socket != SYSTEM ||
			 reading->rates.items[whole - 1].what.direction != WRITE))
		whole--;
	if (whole == reading->rates.count)
		return;
	import_unavailable(
		import, "the end of pcm-memory's output",
		whole ? "its last screen is cut short, and was left out"
		      : "it stops before the system's sums, so some sockets may be missing",
		"copy it down to System Memory Throughput");
	if (whole)
		reading->rates.count = whole;
}

static void put_rates(struct import *import, const struct reading *reading)
{
	static const char *const events[DIRECTIONS] = { "imc/read/ bytes", "imc/write/ bytes" };
	double span_s = reading->interval_s > 0 ? reading->interval_s : import->options->interval_s ?: 1;
	uint64_t span_ns = (uint64_t)(fmin(span_s, MOST_INTERVAL_S) * NS_PER_S);
	uint64_t first_group = import->counter_group_ids + 1;

	for (size_t i = 0; i < DIRECTIONS; i++)
		writer_put(import->writer,
			   &(struct record){ .type = RECORD_COUNTER_GROUP,
					     .time_ns = import->origin_ns,
					     .counter_group = { ++import->counter_group_ids,
								"uncore_imc", events[i],
								COUNTER_GROUP_SCALED } });
	array_each(rate, &reading->rates) {
		bool of_system = rate->what.socket == SYSTEM;
		uint64_t bytes =
			llround(rate->mb_per_s * BYTES_PER_MB * (double)span_ns / NS_PER_S);
		struct record record = {
			.type = RECORD_COUNTER_VALUES,
			.time_ns = import->origin_ns + (rate->interval + 1) * span_ns,
			.span_ns = span_ns,
			.counter_values = {
				.group = first_group + rate->what.direction,
				.place_kind = of_system ? PLACE_ALL : PLACE_SOCKET,
				.place = of_system ? 0 : rate->what.socket,
				.enabled_ns = span_ns,
				.running_ns = span_ns,
				.values = { &bytes, 1 },
			},
		};

		writer_put(import->writer, &record);
	}
}

static int read_document(struct import *import, struct document *document, struct error *err)
{
	struct reading reading = {
		.document = document,
		.above = "",
		.decimal_mark = (char)(document_decimal_mark(document) ?: '.'),
		.has_dram_sums = document_find(document, "System DRAM") ||
				 document_find(document, "System PMM") ||
				 document_find(document, "DRAMRead"),
	};
	int rc = 0;

	array_each(line, &document->lines) {
		rc = rc ?: read_line(&reading, line, err);
		reading.above = *line->text ? line->text : reading.above;
	}
	if (rc == 0 && !reading.rates.count)
		rc = document_error(
			document, &document->lines.items[document->lines.count - 1], err,
			"pcm-memory's output has none of DRAM's sums; copy a whole screen");
	if (rc == 0) {
		drop_cut_screen(import, &reading);
		put_rates(import, &reading);
	}
	array_free(&reading.rates);
	table_free(&reading.seen);
	return rc;
}

static int read_documents(struct import *import, const document_list *documents, struct error *err)
{
	int rc = 0;

	array_each(document, documents)
		if (rc == 0)
			rc = read_document(import, *document, err);
	return rc;
}

const struct importer pcm_memory_importer = { .name = "pcm-memory",
					      .recognises = recognises,
					      .read = read_documents };
