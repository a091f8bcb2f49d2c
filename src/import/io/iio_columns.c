/*
 * Every version starts with the same four columns, which each part has. The rest vary, count the
 * whole stack, and are only in the row of Part0.
 */
#include "import/io/iio_columns.h"

#include <ctype.h>
#include <sys/param.h>

#define FIXED_COLUMNS 4
#define DWORD_BYTES 4

/* clang-format off */
static const struct column {
	const char *name;
	enum io_quantity quantity;
} known_columns[] = {
	{ "IB write", IO_WRITE_BYTES },		{ "IB read", IO_READ_BYTES },
	{ "OB read", IO_MMIO_READ_BYTES },	{ "OB write", IO_MMIO_WRITE_BYTES },
	{ "Inbound write", IO_WRITE_BYTES },	{ "Inbound read", IO_READ_BYTES },
	{ "Outbound read", IO_MMIO_READ_BYTES }, { "Outbound write", IO_MMIO_WRITE_BYTES },
	{ "IOTLB Lookup", IO_IOTLB_LOOKUPS },	{ "VT-d Lookup", IO_IOTLB_LOOKUPS },
	{ "IOTLB Miss", IO_IOTLB_MISSES },	{ "TLB Miss", IO_IOTLB_MISSES },
	{ "IOTLB Hit", IO_IOTLB_HITS },		{ "VT-d CTXT Miss", IO_CONTEXT_MISSES },
	{ "VT-d L1 Miss", IO_TABLE_MISSES },	{ "VT-d L2 Miss", IO_TABLE_MISSES },
	{ "VT-d L3 Miss", IO_TABLE_MISSES },	{ "VT-d Mem Read", IO_IOMMU_READS },
	{ "IOMMU Mem Access", IO_IOMMU_READS },
};
/* clang-format on */

static const struct column *column_named(const char *name)
{
	for (size_t i = 0; i < LENGTH(known_columns); i++) {
		size_t length = strlen(known_columns[i].name);

		if (strncasecmp(name, known_columns[i].name, length) == 0 &&
		    (!name[length] || strcasecmp(name + length, " (bytes)") == 0))
			return &known_columns[i];
	}
	return NULL;
}

bool iio_is_heading(struct fields fields)
{
	for (size_t i = 1; i < fields.count; i++)
		if (column_named(fields.items[i]))
			return true;
	return false;
}

/* Until September 2019, when "(bytes)" was added to the heading, outbound counts were not bytes. */
struct iio_heading iio_heading_of(struct import *import, const struct line *line,
				  struct fields fields)
{
	struct iio_heading heading = {
		.names = fields,
		.outbound_in_dwords =
			!strstr(line->text, "(bytes)") &&
			(strstr(line->text, "VT-d Lookup") || strstr(line->text, "Outbound write")),
	};

	for (size_t i = 0; i < fields.count && !heading.names_part; i++) {
		heading.names_part = strcasecmp(fields.items[i], "Part") == 0;
		if (heading.names_part || strcasecmp(fields.items[i], "Name") == 0)
			heading.part_at = i;
	}
	if (heading.outbound_in_dwords)
		import_unavailable(
			import, "outbound bytes as printed",
			"pcm-iio with these columns printed OB read and OB write in units "
			"of 4 bytes, so they were multiplied by 4",
			"");
	return heading;
}

const char *iio_name_above(const struct iio_heading *heading, const struct iio_row *row,
			   size_t field)
{
	if (field < row->part_at && !heading->names_part)
		return "";
	if (heading->names.count)
		return field_at(heading->names, field - row->part_at + heading->part_at);

	size_t figure = field - row->part_at - 1;
	return figure < FIXED_COLUMNS ? known_columns[figure].name : "";
}

static bool lacks_columns(const struct iio_heading *heading, const struct iio_row *row)
{
	size_t has = row->fields.count - row->part_at - 1;
	size_t all =
		heading->names.count ? heading->names.count - heading->part_at - 1 : FIXED_COLUMNS;

	return has < MIN(all, FIXED_COLUMNS) || (has > FIXED_COLUMNS && has < all);
}

/* Returns how many of the row's fields can be believed. */
static size_t whole_fields(struct import *import, const struct document *document,
			   const struct iio_heading *heading, const struct iio_row *row)
{
	const char *text = row->line->text, *last = row->fields.items[row->fields.count - 1];
	char end = text[strlen(text) - 1];
	bool has_borders = text[strspn(text, " \t")] == '|';
	/* No number goes on after a lone 0, or after its K or M. */
	bool may_go_on = isdigit((unsigned char)end) && strcmp(last, "0") != 0;

	if (lacks_columns(heading, row) || (may_go_on && has_borders)) {
		note_cut_line(import, document, row->line);
		return row->fields.count - may_go_on;
	}
	if (may_go_on && row->line->may_be_cut)
		import_unavailable(import, "the end of the last line",
				   "the file stops at a figure, which is taken to be whole",
				   "if it was cut short there, copy the whole line");
	return row->fields.count;
}

int iio_take_figures(struct import *import, struct document *document,
		     const struct iio_heading *heading, struct iio_row *row, struct error *err)
{
	size_t count = whole_fields(import, document, heading, row);

	if (!heading->names.count)
		import_unavailable(
			import, "pcm-iio's heading",
			"it is missing, so the first four columns were taken as IB write, "
			"IB read, OB read and OB write, and the rest left out",
			"copy the heading too");
	for (size_t i = 0; i < count; i++) {
		const struct column *column = column_named(iio_name_above(heading, row, i));
		const char *text = row->fields.items[i];
		double value;

		if (column && !*text)
			document_doubt(document, row->line, NO_NUMBER);
		if (!column || !*text)
			continue;
		if (!pcm_number(text, &value))
			return document_error(document, row->line, err,
					      "'%s' under %s is not a count", text, column->name);
		if (heading->outbound_in_dwords && (column->quantity == IO_MMIO_READ_BYTES ||
						    column->quantity == IO_MMIO_WRITE_BYTES))
			value *= DWORD_BYTES;
		sample_add(io_is_bytes(column->quantity) ? &row->port : &row->stack,
			   column->quantity, value);
	}
	return 0;
}
