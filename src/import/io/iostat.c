/*
 * `perf iostat` prints a row for each root bus, with the MiB of the whole run or, with -I, of each
 * interval. `perf iostat list` names the buses' sockets and stacks:
 *
 *	   port      Inbound Read(MB)  Inbound Write(MB)  Outbound Read(MB)  Outbound Write(MB)
 *	0000:17                  1200                 43                  0                  21
 *
 *	S0-uncore_iio_1<0000:17>
 */
#include <errno.h>
#include <math.h>
#include <stdio.h>

#include "base/table.h"
#include "import/io/io.h"
#include "import/io/sample.h"

#define BYTES_PER_MIB 1048576.0
#define BUS_LENGTH 7
#define ELAPSED "seconds time elapsed"
#define LONGEST_S 1e8

static const enum io_quantity columns[] = { IO_READ_BYTES, IO_WRITE_BYTES, IO_MMIO_READ_BYTES,
					    IO_MMIO_WRITE_BYTES };

struct bus {
	unsigned long socket_plus_one, stack;
	double last_s;
};

struct row {
	const char *bus; /* NULL if the line is no row */
	double time_s;	 /* 0 without -I */
	size_t count;
	double mib[LENGTH(columns)];
};

static bool is_bus(const char *text)
{
	int length = 0;

	sscanf(text, "%*4x:%*2x%n", &length);
	return length == BUS_LENGTH;
}

static struct row row_of(struct document *document, const struct line *line)
{
	struct row row = { 0 };

	if (line->command || !strchr(line->text, ':'))
		return row;

	char separator = fields_separator(line->text);
	struct fields fields =
		separator ? fields_trimmed(fields_of_row(&document->memory, line->text, separator))
			  : fields_of_words(&document->memory, line->text);
	size_t at = number_printed(field_at(fields, 0), &row.time_s);
	const char *bus = field_at(fields, at++);

	if (!is_bus(bus) || bus[BUS_LENGTH] || fields.count > at + LENGTH(columns) ||
	    !(row.time_s >= 0 && row.time_s < LONGEST_S))
		return row;
	for (; at < fields.count; at++)
		if (!number_whole(fields.items[at], &row.mib[row.count++]))
			return row;
	row.bus = bus;
	return row;
}

/* Returns where the bus's address starts, or NULL. */
static const char *listed_bus(const struct line *line, struct bus *bus)
{
	static const char middle[] = "-uncore_iio_";
	const char *text = line->text + strspn(line->text, " \t");
	char *rest;

	if (*text != 'S')
		return NULL;
	bus->socket_plus_one = strtoul(text + 1, &rest, 10) + 1;
	if (strncmp(rest, middle, strlen(middle)) != 0)
		return NULL;
	bus->stack = strtoul(rest + strlen(middle), &rest, 10);
	return *rest == '<' && is_bus(rest + 1) ? rest + 1 : NULL;
}

static bool is_iostats(struct document *document, const struct line *line)
{
	struct row row = row_of(document, line);

	return (row.bus && row.count == LENGTH(columns)) || listed_bus(line, &(struct bus){ 0 });
}

static bool recognises(struct document *document)
{
	return document_any(document, is_iostats);
}

static double length_s(const struct import *import, struct document *document)
{
	const struct line *line = document_find(document, ELAPSED);
	double elapsed_s;

	if (line) {
		const char *word = field_at(fields_of_words(&document->memory, line->text), 0);

		if (number_printed(word, &elapsed_s) && elapsed_s > 0 && elapsed_s < LONGEST_S)
			return elapsed_s;
	}
	return import->options->interval_s;
}

static int take_row(struct import *import, struct bus *bus, struct row row, double run_s,
		    const struct document *document, const struct line *line, struct error *err)
{
	double span_s = row.time_s > bus->last_s ? row.time_s - bus->last_s : run_s;
	struct io_sample sample = { .end_ns = llround(fmax(row.time_s, span_s) * 1e9),
				    .span_ns = llround(span_s * 1e9) };
	char name[96];

	bus->last_s = row.time_s;
	if (line->may_be_cut && row.count && row.mib[row.count - 1])
		row.count--;
	if (row.count < LENGTH(columns))
		note_cut_line(import, document, line);
	if (!span_s)
		import_unavailable(import, "PCIe traffic a second",
				   "perf iostat gives totals, and the length of its run is missing",
				   "give --interval SECONDS, or copy the line of time elapsed too");
	for (size_t i = 0; i < row.count; i++)
		sample_add(&sample, columns[i], row.mib[i] * BYTES_PER_MIB);
	if (bus->socket_plus_one)
		snprintf(name, sizeof(name), "root bus %s (socket %lu, stack %lu)", row.bus,
			 bus->socket_plus_one - 1, bus->stack);
	else
		snprintf(name, sizeof(name), "root bus %s", row.bus);
	return sample_put(import,
			  &(struct io_meter_record){ .name = name,
						     .kind = IO_METER_STACK,
						     .socket_plus_one = bus->socket_plus_one,
						     .address = row.bus },
			  &sample, document, line, err);
}

static struct bus *bus_at(struct table *buses, const char *address)
{
	return table_get(buses, address, BUS_LENGTH, sizeof(struct bus));
}

static void take_list(struct table *buses, const struct document *document)
{
	array_each(line, &document->lines) {
		struct bus bus = { 0 };
		const char *address = listed_bus(line, &bus);

		if (address)
			*bus_at(buses, address) = bus;
	}
}

static int read_documents(struct import *import, const document_list *documents, struct error *err)
{
	struct table buses = { 0 };
	size_t rows = 0;
	int rc = 0;

	array_each(document, documents)
		take_list(&buses, *document);
	array_each(document, documents) {
		double run_s = length_s(import, *document);

		array_each(line, &(*document)->lines) {
			struct row row = row_of(*document, line);

			rows += row.bus != NULL;
			if (row.bus && rc == 0)
				rc = take_row(import, bus_at(&buses, row.bus), row, run_s,
					      *document, line, err);
		}
	}
	if (!rows)
		import_unavailable(import, "PCIe traffic",
				   "`perf iostat list` only names the root buses",
				   "add the output of `perf iostat -- sleep 5`");
	table_free(&buses);
	return rc;
}

const struct importer perf_iostat_importer = { "perf iostat", recognises, read_documents, NULL };
