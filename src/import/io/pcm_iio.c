/*
 * pcm-iio prints a table for each stack, with a row for each part, in units a second:
 *
 *	Socket0
 *	|IIO Stack 2 - PCIe1    |IB write|IB read|OB read|OB write|IOTLB Miss|
 *	| Part0 (1st x16/x8/x4) | 120 M  |  34 M |   0   |  12 K  |   0      |
 *	    |0000:65:00.0|Gen3 x8 |14E4:16D7 Broadcom ...
 *
 * Its CSV has the same rows, led by the socket, perhaps the time and root port, and the stack.
 */
#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/table.h"
#include "hardware/pci.h"
#include "import/io/iio_columns.h"
#include "import/io/io.h"

#define MOST_PARTS 8

struct listed_device {
	struct io_device_record record;
	size_t indent;
	int part; /* -1 if the line does not say */
};

struct reading {
	struct import *import;
	struct document *document;
	struct table rows_seen; /* how many, by meter */
	double first_s;		/* the time of day of the first row that had one */

	bool has_traffic;

	struct iio_heading heading;
	int socket;
	const char *stack;
	size_t untitled_stacks;
	int last_part;
	const char *busy_ports[MOST_PARTS];
	ARRAY(struct listed_device) devices;
};

/* The number in "Socket1" or "Part0 (1st x16/x8/x4)", or -1. */
static int numbered(const char *text, const char *word)
{
	size_t length = strlen(word);

	if (strncmp(text, word, length) != 0 || !isdigit((unsigned char)text[length]))
		return -1;
	return (int)(strtoul(text + length, NULL, 10) % INT16_MAX);
}

static struct fields cut(struct document *document, const struct line *line)
{
	const char *text = line->text + strspn(line->text, " \t");
	char separator = *text == '|' ? '|' : fields_separator(text);

	if (line->command)
		return (struct fields){ 0 };
	return fields_trimmed(fields_of_row(&document->memory, text, separator ?: '|'));
}

/* Where a row names its part; fields.count if it is no row. */
static size_t part_field(struct fields fields)
{
	size_t at = 0;

	while (at < fields.count && (unsigned)numbered(fields.items[at], "Part") >= MOST_PARTS)
		at++;
	return at;
}

static bool is_heading_or_row(struct document *document, const struct line *line)
{
	double value;

	if (!strstr(line->text, "Part") && !strcasestr(line->text, "IB write") &&
	    !strstr(line->text, "Inbound write"))
		return false;

	struct fields fields = cut(document, line);
	return iio_is_heading(fields) ||
	       pcm_number(field_at(fields, part_field(fields) + 1), &value);
}

static bool recognises(struct document *document)
{
	return document_any(document, is_heading_or_row);
}

/* Older versions do not say which part a device is on. One card and one busy part must match. */
static int only_busy_part(const struct reading *reading)
{
	const char *first = reading->devices.items[0].record.address;
	int busy = -1;

	array_each(device, &reading->devices)
		if (strncmp(device->record.address, first, strcspn(first, ".")) != 0)
			return -1;
	for (int part = 0; part < MOST_PARTS; part++) {
		if (reading->busy_ports[part] && busy >= 0)
			return -1;
		busy = reading->busy_ports[part] ? part : busy;
	}
	return busy;
}

static void end_stack(struct reading *reading)
{
	int busy_part = reading->devices.count ? only_busy_part(reading) : -1;

	array_each(device, &reading->devices) {
		int part = device->part < 0 ? busy_part : device->part;

		if (part < 0 || part >= MOST_PARTS || !reading->busy_ports[part])
			continue;
		device->record.meter = reading->busy_ports[part];
		writer_put(reading->import->writer,
			   &(struct record){ .type = RECORD_IO_DEVICE,
					     .time_ns = reading->import->origin_ns,
					     .io_device = device->record });
	}
	array_free(&reading->devices);
	memset(reading->busy_ports, 0, sizeof(reading->busy_ports));
	reading->stack = NULL;
	reading->last_part = -1;
}

static void take_device(struct reading *reading, const struct line *line, struct fields fields,
			struct pci_address address)
{
	struct arena *memory = &reading->document->memory;
	const char *ids = field_at(fields, 2), *name = strchrnul(ids, ' ');
	const char *part = strstr(name, "; Part: "), *lanes = strchr(fields.items[1], 'x');
	size_t indent = strspn(line->text, " \t");

	/* A device with others under it is a bridge. */
	if (reading->devices.count &&
	    reading->devices.items[reading->devices.count - 1].indent < indent)
		reading->devices.count--;
	name += *name == ' ';
	*array_push(&reading->devices) = (struct listed_device){
		.record = {
			.address = arena_string(memory, pci_address_name(address).text),
			.reach = IO_REACH_LISTED,
			.name = arena_printf(memory, "%.*s", (int)strcspn(name, ";"), name),
			.gen = numbered(fields.items[1], "Gen"),
			.width = lanes && !(line->may_be_cut && !*ids) ? strtoul(lanes + 1, NULL, 10) : 0,
		},
		.indent = indent,
		.part = part ? numbered(part, "; Part: ") : -1,
	};
}

/* What leads a row of the CSV. */
struct row_place {
	struct pci_name root_port;
	double time_s; /* from the first row; negative if it has none */
	bool names_stack;
};

static struct row_place take_place(struct reading *reading, const struct iio_row *row)
{
	struct row_place place = { .time_s = -1 };
	struct pci_address address;

	for (size_t i = 0; i < row->fields.count; i++) {
		const char *field = row->fields.items[i];
		const char *above = iio_name_above(&reading->heading, row, i);
		double day_s = time_of_day_s(field);

		if (numbered(field, "Socket") >= 0) {
			reading->socket = numbered(field, "Socket");
		} else if (!isnan(day_s)) {
			reading->first_s = reading->first_s < 0 ? day_s : reading->first_s;
			place.time_s = seconds_between(reading->first_s, day_s);
		} else if (pci_address_parse(&address, field)) {
			place.root_port = pci_address_name(address);
		} else if (*above ? strcasecmp(above, "Name") == 0 && reading->heading.names_part
				  : i + 1 == row->part_at) {
			reading->stack = field;
			place.names_stack = true;
		}
	}
	return place;
}

static const char *name_stack(struct reading *reading, int part, bool row_names_it)
{
	struct arena *memory = &reading->document->memory;

	if (!row_names_it && (!reading->stack || part <= reading->last_part)) {
		end_stack(reading);
		reading->stack =
			arena_printf(memory, "unnamed stack %zu", ++reading->untitled_stacks);
	}
	reading->last_part = part;
	if (reading->socket < 0)
		return reading->stack;
	return arena_printf(memory, "socket %d, %s", reading->socket, reading->stack ?: "a stack");
}

static int take_row(struct reading *reading, struct iio_row *row, struct error *err)
{
	struct import *import = reading->import;
	struct document *document = reading->document;
	struct row_place place = take_place(reading, row);
	int part = numbered(row->fields.items[row->part_at], "Part");
	const char *stack_name = name_stack(reading, part, place.names_stack) ?: "a stack";
	const char *name = arena_printf(&document->memory, "%s, part %d", stack_name, part);
	size_t *seen = table_get(&reading->rows_seen, name, strlen(name), sizeof(*seen));
	double step_s = import->options->interval_s ?: 1;
	double start_s = place.time_s < 0 ? (double)(*seen)++ * step_s : place.time_s;
	struct io_meter_record iommu = { .name = stack_name, .kind = IO_METER_IOMMU };
	struct io_meter_record meter = {
		.name = name,
		.kind = IO_METER_PORT,
		.socket_plus_one = reading->socket + 1,
		.part_plus_one = part + 1,
		.address = place.root_port.text,
		.iommu_meter = stack_name,
	};

	row->port = row->stack =
		(struct io_sample){ .end_ns = llround((start_s + 1) * 1e9), .span_ns = NS_PER_S };

	int rc = iio_take_figures(import, document, &reading->heading, row, err);
	if (row->port.values[IO_WRITE_BYTES] || row->port.values[IO_READ_BYTES]) {
		reading->busy_ports[part] = name;
		reading->has_traffic = true;
	}
	rc = rc ?: sample_put(import, &meter, &row->port, document, row->line, err);
	return rc ?: sample_put(import, &iommu, &row->stack, document, row->line, err);
}

static int take_line(struct reading *reading, const struct line *line, struct error *err)
{
	struct fields fields = cut(reading->document, line);
	size_t part_at = part_field(fields);
	struct pci_address address;

	if (iio_is_heading(fields)) {
		end_stack(reading);
		reading->stack = field_at(fields, 0);
		reading->heading = iio_heading_of(reading->import, line, fields);
	} else if (part_at < fields.count) {
		struct iio_row row = { .line = line, .fields = fields, .part_at = part_at };

		return take_row(reading, &row, err);
	} else if (fields.count == 1 && numbered(fields.items[0], "Socket") >= 0) {
		end_stack(reading);
		reading->socket = numbered(fields.items[0], "Socket");
	} else if (numbered(field_at(fields, 1), "Gen") >= 0 &&
		   pci_address_parse(&address, fields.items[0])) {
		take_device(reading, line, fields, address);
	}
	return 0;
}

static int read_documents(struct import *import, const document_list *documents, struct error *err)
{
	int rc = 0;

	array_each(document, documents) {
		struct reading reading = { .import = import,
					   .document = *document,
					   .first_s = -1,
					   .socket = -1,
					   .last_part = -1 };

		array_each(line, &(*document)->lines)
			rc = rc ?: take_line(&reading, line, err);
		end_stack(&reading);
		if (rc == 0 && !table_count(&reading.rows_seen)) {
			rc = error_set(err, EINVAL, "%s has pcm-iio's heading, but no rows",
				       (*document)->name);
			error_remedy(err, "copy the lines that start with Part0 too");
		}
		if (!reading.has_traffic)
			import_unavailable(import, "PCIe traffic",
					   "no row of pcm-iio shows a device reading or writing",
					   "measure under load, and copy the rows of every stack");
		table_free(&reading.rows_seen);
	}
	return rc;
}

const struct importer pcm_iio_importer = { "pcm-iio", recognises, read_documents, NULL };
