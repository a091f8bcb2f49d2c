/*
 * pcm-pcie prints the cache lines that all of a socket's devices moved in each of its intervals:
 *
 *	Skt |  PCIRdCur  |  ItoM  |  ItoMCacheNear  |  UCRdF  |  WiL  |  PCIe Rd (B)  |  PCIe Wr (B)
 *	 0      538 K       45 K        6940             0     6624          34 M          3332 K
 *
 * With -e, each socket has three rows, which end in (Total), (Miss) and (Hit).
 */
#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>

#include "import/io/io.h"
#include "import/io/sample.h"

#define NONE IO_QUANTITIES
#define MOST_SOCKETS 64
#define MOST_COLUMNS 32
#define DELAY_LINE "Update every "

/* clang-format off */
enum row_kind { ROW_TOTAL, ROW_MISS, ROW_HIT, ROW_KINDS };

static const char *const tags[ROW_KINDS] = { "(Total)", "(Miss)", "(Hit)" };

static const struct column {
	const char *name;
	enum io_quantity quantities[ROW_KINDS];
	bool in_bytes;
} known_columns[] = {
	{ "PCIRdCur", { IO_READ_BYTES, IO_READ_MISSES, IO_READ_HITS }, false },
	{ "PCIeRdCur", { IO_READ_BYTES, IO_READ_MISSES, IO_READ_HITS }, false },
	{ "PCIeNSRd", { IO_READ_BYTES, NONE, NONE }, false },
	{ "CRd", { IO_READ_BYTES, NONE, NONE }, false },
	{ "DRd", { IO_READ_BYTES, NONE, NONE }, false },
	{ "ItoM", { IO_WRITE_BYTES, IO_WRITE_MISSES, IO_WRITE_HITS }, false },
	{ "PCIeItoM", { IO_WRITE_BYTES, IO_WRITE_MISSES, IO_WRITE_HITS }, false },
	{ "ItoMCacheNear", { IO_WRITE_BYTES, IO_PARTIAL_WRITE_MISSES, IO_PARTIAL_WRITE_HITS }, false },
	{ "RFO", { IO_WRITE_BYTES, IO_PARTIAL_WRITE_MISSES, IO_PARTIAL_WRITE_HITS }, false },
	{ "PCIeWiLF", { IO_WRITE_BYTES, NONE, NONE }, false },
	{ "PCIeNSWr", { IO_WRITE_BYTES, NONE, NONE }, false },
	{ "PCIeNSWrF", { IO_WRITE_BYTES, NONE, NONE }, false },
	{ "UCRdF", { IO_MMIO_READS, NONE, NONE }, false },
	{ "PRd", { IO_MMIO_READS, NONE, NONE }, false },
	{ "WiL", { IO_MMIO_WRITES, NONE, NONE }, false },
	{ "WCiL", { IO_MMIO_WRITES, NONE, NONE }, false },
	{ "WCiLF", { IO_MMIO_WRITES, NONE, NONE }, false },
	{ "PCIe Rd (B)", { IO_READ_BYTES, NONE, NONE }, true },
	{ "PCIe Wr (B)", { IO_WRITE_BYTES, NONE, NONE }, true },
};
/* clang-format on */

struct row {
	enum row_kind kind;
	bool is_tagged, is_sum;
	size_t count;		     /* 0 if the line is no row */
	double values[MOST_COLUMNS]; /* the first is the socket */
};

struct reading {
	struct import *import;
	struct document *document;
	struct fields heading;
	uint64_t span_ns;
	size_t rows_seen[MOST_SOCKETS][ROW_KINDS];
	bool has_rows, has_tags;
};

static const struct column *column_named(const char *name)
{
	for (size_t i = 0; i < LENGTH(known_columns); i++)
		if (strcasecmp(name, known_columns[i].name) == 0)
			return &known_columns[i];
	return NULL;
}

/* Empty unless the line is a heading. */
static struct fields heading_of(struct document *document, const struct line *line)
{
	struct fields fields = { 0 };

	if (strcasestr(line->text, "Skt") && fields_separator(line->text))
		fields = fields_trimmed(
			fields_of_row(&document->memory, line->text, fields_separator(line->text)));
	if (strcasecmp(field_at(fields, 0), "Skt") != 0 || !column_named(field_at(fields, 1)))
		fields.count = 0;
	return fields;
}

static bool is_prefix(const char *word)
{
	return strlen(word) == 1 && strchr("KMGT", *word);
}

static struct row row_of(struct document *document, const struct line *line)
{
	struct arena *memory = &document->memory;
	struct row row = { 0 };

	if (!strchr("0123456789*\"", line->text[strspn(line->text, " \t")]))
		return row;

	char *text = arena_string(memory, line->text), *tag = strchrnul(text, '(');

	for (size_t kind = 0; kind < ROW_KINDS; kind++) {
		if (strstr(tag, tags[kind]) == tag) {
			row.kind = kind;
			row.is_tagged = true;
		}
	}
	*tag = '\0';

	struct fields fields =
		strpbrk(text, ",;")
			? fields_trimmed(fields_of_row(memory, text, fields_separator(text)))
			: fields_of_words(memory, text);

	row.count = row.is_sum = strcmp(field_at(fields, 0), "*") == 0;
	for (size_t i = row.count; i < fields.count; i++) {
		const char *word = fields.items[i];

		if (is_prefix(field_at(fields, i + 1)))
			word = arena_printf(memory, "%s%s", word, fields.items[++i]);
		if (row.count == MOST_COLUMNS || !pcm_number(word, &row.values[row.count++]))
			return (struct row){ 0 };
	}
	return row;
}

static bool is_heading_or_marked_row(struct document *document, const struct line *line)
{
	struct row row = strpbrk(line->text, "*(") ? row_of(document, line) : (struct row){ 0 };

	return heading_of(document, line).count || (row.count > 4 && (row.is_tagged || row.is_sum));
}

static bool recognises(struct document *document)
{
	return document_any(document, is_heading_or_marked_row);
}

/* Its counts are for the whole interval, which it announces only once. */
static uint64_t span_of(struct import *import, const struct document *document)
{
	const struct line *line = document_find(document, DELAY_LINE);
	double span_s = import->options->interval_s;

	if (!span_s && line)
		span_s = strtod(strstr(line->text, DELAY_LINE) + strlen(DELAY_LINE), NULL);
	array_each(typed, &document->lines) {
		const char *word = typed->command ? strstr(typed->command, "pcm-pcie") : NULL;

		while (!span_s && word && (word = strchr(word + 1, ' ')) &&
		       !strchr(">|", word[1])) {
			char *end;

			span_s = strtod(word, &end);
			span_s = *end && *end != ' ' ? 0 : span_s;
		}
	}
	if (span_s >= 1e-3 && span_s < 1e6)
		return llround(span_s * 1e9);
	import_unavailable(import, "pcm-pcie's interval",
			   "the file does not give it, so its default of 1 s was taken",
			   "give --interval if it was another");
	return llround(1e9);
}

static struct io_sample sample_of(const struct reading *reading, const struct row *row)
{
	struct io_sample sample = { .span_ns = reading->span_ns };

	for (size_t i = 1; i < row->count; i++) {
		const struct column *column = column_named(reading->heading.items[i]);
		enum io_quantity quantity = column ? column->quantities[row->kind] : NONE;

		if (quantity == NONE)
			continue;
		/* Bytes far below those of the lines have lost their unit or digits to a cut. */
		if (column->in_bytes && row->values[i] < sample.values[quantity] / 2)
			continue;
		if (column->in_bytes)
			sample.values[quantity] = 0;
		sample_add(&sample, quantity,
			   row->values[i] * (io_is_bytes(quantity) && !column->in_bytes
						     ? IO_LINE_BYTES
						     : 1));
	}
	return sample;
}

static int take_row(struct reading *reading, const struct line *line, struct row *row,
		    struct error *err)
{
	struct document *document = reading->document;
	char name[32];

	/* A row that lost its tag would be read as a total. */
	if (line->number == document->lines.count &&
	    (row->count < reading->heading.count || (reading->has_tags && !row->is_tagged))) {
		note_cut_line(reading->import, document, line);
		return 0;
	}
	if (row->count != reading->heading.count || row->values[0] >= MOST_SOCKETS) {
		document_error(document, line, err,
			       "this row is not a socket and the heading's %zu counts",
			       reading->heading.count - 1);
		error_remedy(err, "give the columns that pcm-pcie printed, and no others");
		return -EINVAL;
	}
	if (line->may_be_cut && isdigit((unsigned char)line->text[strlen(line->text) - 1]) &&
	    row->values[row->count - 1]) {
		note_cut_line(reading->import, document, line);
		row->count--;
	}

	size_t socket = (size_t)row->values[0];
	struct io_sample sample = sample_of(reading, row);

	sample.end_ns = ++reading->rows_seen[socket][row->kind] * reading->span_ns;
	reading->has_rows = true;
	reading->has_tags |= row->is_tagged;
	snprintf(name, sizeof(name), "socket %zu", socket);
	return sample_put(reading->import,
			  &(struct io_meter_record){ .name = name,
						     .kind = IO_METER_SOCKET,
						     .flags = IO_WHOLE_LINES,
						     .socket_plus_one = socket + 1 },
			  &sample, document, line, err);
}

static bool starts_with_socket(const char *text)
{
	text += strspn(text, " \t");

	size_t digits = strspn(text, "0123456789");

	return digits && digits <= 2 && text[digits] && strchr(",; \t", text[digits]);
}

/* A row of the CSV whose socket was spoiled. */
static bool is_as_wide(struct reading *reading, const struct line *line)
{
	char separator = fields_separator(line->text);
	struct fields cells =
		fields_of_row(&reading->document->memory, line->text, separator ?: ',');
	double value;

	return cells.count == reading->heading.count && pcm_number(field_at(cells, 1), &value);
}

static int read_document(struct reading *reading, struct error *err)
{
	struct document *document = reading->document;
	bool has_heading = false;
	int rc = 0;

	array_each(line, &document->lines) {
		struct fields heading = heading_of(document, line);
		struct row row = row_of(document, line);

		has_heading |= heading.count > 0;
		if (reading->heading.count && !row.is_sum &&
		    (row.count || starts_with_socket(line->text) ||
		     (!heading.count && is_as_wide(reading, line))))
			rc = rc ?: take_row(reading, line, &row, err);
		else if (!row.count && line->text[strspn(line->text, " \t,;-\"")])
			reading->heading = heading;
	}
	if (rc < 0 || reading->has_rows)
		return rc;
	if (has_heading)
		return error_set(err, EINVAL, "%s has pcm-pcie's heading, but no whole row",
				 document->name);
	error_set(
		err, EINVAL,
		"%s looks like pcm-pcie's rows without their heading, and the columns differ from "
		"one CPU to another",
		document->name);
	error_remedy(err, "copy the line that starts with Skt too");
	return -EINVAL;
}

static int read_documents(struct import *import, const document_list *documents, struct error *err)
{
	int rc = 0;

	array_each(document, documents)
		rc = rc
			     ?: read_document(
					&(struct reading){ .import = import,
							   .document = *document,
							   .span_ns = span_of(import, *document) },
					err);
	return rc;
}

const struct importer pcm_pcie_importer = { "pcm-pcie", recognises, read_documents, NULL };
