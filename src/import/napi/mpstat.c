/*
 * mpstat prints a block of tables for each interval, and the same again as an average. A header
 * carries the time at which the interval began, and its rows the time at which it ended. People
 * delete the columns that they do not care for, so columns are found by name.
 */
#include <errno.h>
#include <sched.h>

#include "base/clock.h"
#include "base/units.h"
#include "import/napi/mpstat_line.h"
#include "import/napi/napi.h"

#define ADVICE "run 'mpstat -P ALL 2 5' under load, and pass all that it prints"

enum table_kind {
	TABLE_SHARES,
	TABLE_SOFTIRQS,
	TABLE_KINDS
};

struct cpu_progress {
	uint64_t elapsed_ns[TABLE_KINDS];
	bool has_intervals[TABLE_KINDS]; /* in this document */
};

struct reading {
	struct import *import;
	struct document *document;
	ARRAY(struct mpstat_line) lines;
	ARRAY(struct fields) names_by_count; /* of the first header of shares with so many */
	ARRAY(struct cpu_progress) cpus;
	const struct mpstat_line *header;
	long from_s; /* the present interval */
	long to_s;
	bool found_shares;
	bool since_boot;
};

static const char *usual_names[] = { "%usr",  "%nice",	"%sys",	  "%iowait", "%irq",
				     "%soft", "%steal", "%guest", "%gnice",  "%idle" };

static bool is_row(const struct mpstat_line *line)
{
	return line->kind == MPSTAT_CPU_ROW || line->kind == MPSTAT_ALL_ROW;
}

static bool is_shares_row(const struct mpstat_line *line)
{
	bool labelled = line->clock_s != MPSTAT_NO_CLOCK ||
			strcmp(field_at(line->stamp, 0), "Average:") == 0;

	return is_row(line) && labelled && mpstat_adds_up(line);
}

static bool is_mpstats(struct document *document, const struct line *line)
{
	struct mpstat_line read = mpstat_line_read(document, line);

	return is_shares_row(&read) ||
	       (read.kind == MPSTAT_HEADER &&
		(strstr(line->text, "%idle") || strstr(line->text, "NET_RX/s") ||
		 strstr(line->text, "intr/s")));
}

static bool recognises(struct document *document)
{
	return document_any(document, is_mpstats);
}

static double column(struct fields names, const struct mpstat_line *row, const char *name)
{
	double value;

	for (size_t i = 0; i < names.count; i++)
		if (strcmp(names.items[i], name) == 0 &&
		    mpstat_number(field_at(row->columns, i), &value))
			return value;
	return NAN;
}

static uint64_t share_ns(struct record *record, double pct, enum cpu_time_flag flag)
{
	if (isnan(pct))
		return 0;
	record->cpu_time.flags |= flag;
	return (uint64_t)(fmin(pct, 100) / 100 * (double)record->span_ns);
}

static void fill_times(struct record *record, struct fields names, const struct mpstat_line *row)
{
	struct cpu_time_record *time = &record->cpu_time;
	double idle = column(names, row, "%idle") + fmax(column(names, row, "%iowait"), 0);
	double user = fmax(column(names, row, "%usr"), column(names, row, "%user"));
	double system = fmax(column(names, row, "%sys"), column(names, row, "%system"));
	double receive_runs = column(names, row, "NET_RX/s") * seconds(record->span_ns);

	time->idle_ns = share_ns(record, idle, CPU_TIME_HAS_IDLE);
	time->softirq_ns = share_ns(record, column(names, row, "%soft"), CPU_TIME_HAS_SOFTIRQ);
	time->irq_ns = share_ns(record, column(names, row, "%irq"), CPU_TIME_HAS_IRQ);
	if (!isnan(user + system)) {
		user += fmax(column(names, row, "%nice"), 0);
		time->user_ns = share_ns(record, user, CPU_TIME_HAS_TASKS);
		time->system_ns = share_ns(record, system, CPU_TIME_HAS_TASKS);
	}
	if (receive_runs < (double)INT64_MAX) {
		time->receive_runs = (uint64_t)receive_runs;
		time->flags |= CPU_TIME_HAS_RECEIVE_RUNS;
	}
}

/* 0 if the row's time is the header's: mpstat was given no interval, and counted since boot. */
static uint64_t span_of(struct reading *reading, const struct mpstat_line *row)
{
	if (row->clock_s != reading->to_s) {
		reading->from_s = reading->to_s;
		reading->to_s = row->clock_s;
	}
	if (reading->from_s == MPSTAT_NO_CLOCK || reading->to_s == MPSTAT_NO_CLOCK)
		return NS_PER_S;
	return (reading->to_s - reading->from_s + MPSTAT_HALF_DAY_S) % MPSTAT_HALF_DAY_S * NS_PER_S;
}

static void put_row(struct reading *reading, struct fields names, const struct mpstat_line *row)
{
	struct cpu_progress *cpu = array_slot(&reading->cpus, row->cpu);
	struct record record = { .type = RECORD_CPU_TIME,
				 .span_ns = span_of(reading, row),
				 .cpu_time.cpu = row->cpu };
	bool is_average = row->stamp.count && row->clock_s == MPSTAT_NO_CLOCK;

	fill_times(&record, names, row);
	reading->since_boot |= !record.span_ns;

	enum table_kind kind =
		record.cpu_time.flags & CPU_TIME_HAS_RECEIVE_RUNS ? TABLE_SOFTIRQS : TABLE_SHARES;
	if (!record.span_ns || !record.cpu_time.flags || (is_average && cpu->has_intervals[kind]))
		return;
	reading->found_shares |= kind == TABLE_SHARES;
	cpu->has_intervals[kind] |= !is_average;
	cpu->elapsed_ns[kind] += record.span_ns;
	record.time_ns = reading->import->origin_ns + cpu->elapsed_ns[kind];
	writer_put(reading->import->writer, &record);
}

/* For rows above the first header: a later one that fits, or the whole set of columns. */
static struct fields lost_names(const struct reading *reading, const struct mpstat_line *row)
{
	if (row->columns.count < reading->names_by_count.count &&
	    reading->names_by_count.items[row->columns.count].count)
		return reading->names_by_count.items[row->columns.count];
	if (row->columns.count == LENGTH(usual_names))
		return (struct fields){ usual_names, LENGTH(usual_names) };
	return (struct fields){ 0 };
}

static size_t decimals(const char *number)
{
	return strlen(number + strcspn(number, ".,"));
}

static bool is_cut(const struct mpstat_line *row, struct fields names)
{
	const struct fields *columns = &row->columns;
	const char *last = columns->items[columns->count - 1];

	return columns->count < names.count ||
	       (row->line->may_be_cut && decimals(last) < decimals(columns->items[0]));
}

static int take_headless_row(struct reading *reading, const struct mpstat_line *row,
			     struct error *err)
{
	struct fields names = lost_names(reading, row);

	if (!is_shares_row(row) || (!names.count && row->line->may_be_cut && reading->found_shares))
		return 0;
	if (names.count) {
		put_row(reading, names, row);
		return 0;
	}
	document_error(reading->document, row->line, err,
		       "this looks like mpstat without its header, and with %zu columns instead of "
		       "%zu there is no telling which is which",
		       row->columns.count, LENGTH(usual_names));
	error_remedy(err, "include the line that ends in %%idle");
	return -EINVAL;
}

static int take_row(struct reading *reading, const struct mpstat_line *row, struct error *err)
{
	const struct mpstat_line *header = reading->header;

	if (row->cpu >= CPU_SETSIZE) {
		if (is_shares_row(row))
			document_doubt(reading->document, row->line,
				       "is of a CPU beyond the first 1,024");
		return 0;
	}
	if (!header)
		return take_headless_row(reading, row, err);
	/* Another tool's line may have numbers too, but not a time or the header's own label. */
	if (header->kind == MPSTAT_NODE_HEADER ||
	    (row->clock_s == MPSTAT_NO_CLOCK && !is_shares_row(row) &&
	     strcmp(field_at(row->stamp, 0), field_at(header->stamp, 0)) != 0))
		return 0;
	if (is_cut(row, header->columns) && row == &reading->lines.items[reading->lines.count - 1])
		return 0;
	if (row->columns.count == header->columns.count) {
		put_row(reading, header->columns, row);
		return 0;
	}
	document_error(reading->document, row->line, err,
		       "this row of mpstat has %zu numbers, and the header on line %zu names %zu",
		       row->columns.count, header->line->number, header->columns.count);
	error_remedy(err, "if long lines were wrapped or cut, pass the output as a file instead");
	return -EINVAL;
}

static int read_document(struct reading *reading, struct error *err)
{
	int rc = 0;

	reading->header = NULL;
	reading->from_s = reading->to_s = MPSTAT_NO_CLOCK;
	reading->lines.count = reading->names_by_count.count = 0;
	array_each(cpu, &reading->cpus)
		memset(cpu->has_intervals, 0, sizeof(cpu->has_intervals));
	array_each(line, &reading->document->lines) {
		struct mpstat_line read = mpstat_line_read(reading->document, line);

		if (read.kind != MPSTAT_OTHER && read.kind != MPSTAT_ALL_ROW)
			*array_push(&reading->lines) = read;
		if (read.kind == MPSTAT_HEADER && strstr(line->text, "%idle") &&
		    !array_slot(&reading->names_by_count, read.columns.count)->count)
			reading->names_by_count.items[read.columns.count] = read.columns;
	}
	array_each(line, &reading->lines) {
		if (line->kind != MPSTAT_CPU_ROW) {
			reading->header = line;
			reading->from_s = reading->to_s = line->clock_s;
		} else if ((rc = take_row(reading, line, err)) < 0) {
			break;
		}
	}
	return rc;
}

static int read_all(struct import *import, const document_list *documents, struct error *err)
{
	struct reading reading = { .import = import };
	int rc = 0;

	for (size_t i = 0; i < documents->count && rc == 0; i++) {
		reading.document = documents->items[i];
		rc = read_document(&reading, err);
	}
	if (!reading.found_shares)
		import_unavailable(
			import, "each CPU's idle time",
			reading.since_boot
				? "mpstat was run without an interval, so it shows the time since "
				  "boot"
				: "mpstat's output has no shares of single CPUs, and their average "
				  "hides a saturated one",
			ADVICE);
	array_free(&reading.lines);
	array_free(&reading.names_by_count);
	array_free(&reading.cpus);
	return rc;
}

const struct importer mpstat_importer = { "mpstat", recognises, read_all, NULL };
