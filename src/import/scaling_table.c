#include "import/scaling_table.h"

#include <errno.h>
#include <math.h>
#include <sys/param.h>

#include "hardware/nic.h"
#include "hardware/pcie_nic.h"
#include "import/scaling_columns.h"

#define MOST_CORES 100000
#define MOST_COLUMNS 64
#define MOST_TITLE_LINES 50
/* A column without a unit is packets a second if it reaches this. */
#define LEAST_PLAIN_PPS 10000
#define MOST_RATE 1e15
#define NO_COLUMN SIZE_MAX

struct row {
	const struct line *line;
	uint64_t cores;
	struct fields fields;
};

struct sheet {
	struct document *document;
	const struct line *header;
	char separator, decimal_mark;
	struct fields names;
	struct heading headings[MOST_COLUMNS];
	size_t cores_column, offered_column;
	ARRAY(struct row) rows;
	bool is_too_wide;
	bool has_rates; /* in a column whose unit is known */
};

static struct fields cut(const struct sheet *sheet, const struct line *line)
{
	return fields_of_row(&sheet->document->memory, line->text, sheet->separator);
}

static size_t first_column(const struct sheet *sheet, enum column_kind kind)
{
	for (size_t i = 0; i < sheet->names.count; i++)
		if (sheet->headings[i].kind == kind)
			return i;
	return NO_COLUMN;
}

/* The next line with a digit must have a number in the column that makes this a header. */
static bool heads_numbers(const struct sheet *sheet, size_t column)
{
	const struct document *document = sheet->document;
	double number;

	for (const struct line *line = sheet->header + 1;
	     column != NO_COLUMN && line < document->lines.items + document->lines.count; line++)
		if (strpbrk(line->text, "0123456789"))
			return number_printed(field_at(cut(sheet, line), column), &number);
	return false;
}

static bool try_header(struct sheet *sheet, const struct line *line)
{
	size_t named = 0;

	sheet->header = line;
	sheet->separator = fields_separator(line->text);
	if (!sheet->separator)
		return false;
	sheet->names = cut(sheet, line);
	sheet->is_too_wide = sheet->names.count > MOST_COLUMNS;
	sheet->names.count = MIN(sheet->names.count, MOST_COLUMNS);
	for (size_t i = 0; i < sheet->names.count; i++) {
		sheet->headings[i] = heading_of(sheet->names.items[i]);
		named += !!*sheet->names.items[i];
	}
	sheet->cores_column = first_column(sheet, COLUMN_CORES);
	sheet->offered_column = first_column(sheet, COLUMN_OFFERED);
	return named > 1 && (heads_numbers(sheet, sheet->cores_column) ||
			     heads_numbers(sheet, first_column(sheet, COLUMN_RATE)));
}

static bool find_header(struct sheet *sheet)
{
	array_each(line, &sheet->document->lines)
		if (line->number <= MOST_TITLE_LINES && try_header(sheet, line))
			return true;
	return false;
}

static bool recognises(struct document *document)
{
	return find_header(&(struct sheet){ .document = document });
}

static bool has_a_number(struct fields fields)
{
	double ignored;

	for (size_t i = 0; i < fields.count; i++)
		if (number_printed(fields.items[i], &ignored))
			return true;
	return false;
}

static int read_row(struct sheet *sheet, const struct line *line, struct error *err)
{
	struct fields fields = cut(sheet, line);
	const char *text = field_at(fields, sheet->cores_column);
	double cores;

	/* Rules, totals, notes and a repeated header. */
	if (!*text || !strchr("0123456789", text[*text == '-']) || !text[*text == '-'])
		return has_a_number(fields) && !row_sums_up(line->text)
			       ? document_error(sheet->document, line, err,
						"'%s' is not a number of cores: give one, or "
						"remove the row",
						text)
			       : 0;
	if (!number_printed(text, &cores) || cores != floor(cores) || cores < 1 ||
	    cores > MOST_CORES)
		return document_error(sheet->document, line, err, "'%s' is not a number of cores",
				      text);
	if (*field_at(fields, sheet->names.count))
		return document_error(sheet->document, line, err,
				      "it has more cells than the header: put quotes around "
				      "numbers that hold '%c'",
				      sheet->separator);
	if (sheet->rows.count == SCALING_MOST_ROWS) {
		document_error(sheet->document, line, err, "a table may have only %d rows",
			       SCALING_MOST_ROWS);
		error_remedy(err, "average the runs of each number of cores");
		return -EINVAL;
	}
	*array_push(&sheet->rows) = (struct row){ line, (uint64_t)cores, fields };
	return 0;
}

/* A cell that can be read with only one of the marks shows which the table uses. */
static char decimal_mark_of(const struct sheet *sheet)
{
	double ignored;

	array_each(row, &sheet->rows) {
		for (size_t i = 0; i < row->fields.count; i++) {
			bool point = number_real(row->fields.items[i], '.', &ignored);

			if (point != number_real(row->fields.items[i], ',', &ignored))
				return point ? '.' : ',';
		}
	}
	return sheet->separator == ',' ? '.' : 0;
}

/* NAN for a cell that is blank, or has only a word or a dash. */
static int read_cell(const struct sheet *sheet, const struct row *row, size_t column, double *value,
		     struct error *err)
{
	const char *text = field_at(row->fields, column);

	*value = NAN;
	if (!strpbrk(text, "0123456789") || *text == '#') {
		if (text[strspn(text, "-")])
			document_doubt(sheet->document, row->line, NO_NUMBER);
		return 0;
	}
	if (!number_real(text, sheet->decimal_mark, value) || *value < 0 || *value > MOST_RATE)
		return document_error(sheet->document, row->line, err,
				      "cannot read '%s' as a rate: write a plain number, and its "
				      "unit in the header",
				      text);
	*value *= sheet->headings[column].factor;
	return 0;
}

static void settle_plain_column(struct sheet *sheet, size_t column)
{
	struct heading *heading = &sheet->headings[column];
	bool has_numbers = false;
	double value;

	array_each(row, &sheet->rows) {
		if (!number_real(field_at(row->fields, column), sheet->decimal_mark ?: ',',
				 &value) &&
		    !number_real(field_at(row->fields, column), sheet->decimal_mark ?: '.', &value))
			continue;
		has_numbers = true;
		if (value >= LEAST_PLAIN_PPS)
			*heading =
				(struct heading){ COLUMN_RATE, RATE_PACKETS, 1, heading->forwards };
	}
	if (!has_numbers)
		heading->kind = COLUMN_OTHER;
}

static void settle_columns(struct sheet *sheet)
{
	sheet->decimal_mark = decimal_mark_of(sheet);
	for (size_t i = 0; i < sheet->names.count; i++) {
		if (sheet->headings[i].kind == COLUMN_PLAIN ||
		    (sheet->headings[i].kind == COLUMN_CORES && i != sheet->cores_column))
			settle_plain_column(sheet, i);
		sheet->has_rates |= sheet->headings[i].kind == COLUMN_RATE;
	}
}

static bool holds_rates(const struct sheet *sheet, size_t column)
{
	return sheet->headings[column].kind == (sheet->has_rates ? COLUMN_RATE : COLUMN_PLAIN) &&
	       *sheet->names.items[column];
}

static size_t counts_of_cores(const struct sheet *sheet, size_t column)
{
	uint64_t first = 0;

	array_each(row, &sheet->rows) {
		if (!strpbrk(field_at(row->fields, column), "123456789"))
			continue;
		if (first && row->cores != first)
			return 2;
		first = row->cores;
	}
	return !!first;
}

static const char *nic_model_of(const struct import_options *options)
{
	if (options->nic_model || !options->driver)
		return options->nic_model;

	const char *family = nic_driver_find(options->driver, false)->family;
	return nic_schemes[strcmp(family, "mlx5") == 0 ? SCHEME_MLX5 : SCHEME_KERNEL].name;
}

/* A column of the offered load that has no unit is in that of the rate. */
static int read_offered(const struct sheet *sheet, const struct row *row, struct heading of_rate,
			double *offered, struct error *err)
{
	if (sheet->offered_column == NO_COLUMN)
		return 0;

	struct heading heading = sheet->headings[sheet->offered_column];
	double value;
	int rc = read_cell(sheet, row, sheet->offered_column, &value, err);

	if (value > 0 && (!heading.unit || heading.unit == of_rate.unit))
		*offered = heading.unit ? value : value * of_rate.factor;
	return rc;
}

static int put_curve(struct import *import, const struct sheet *sheet, size_t column,
		     const char *name, struct error *err)
{
	const struct import_options *options = import->options;
	struct heading heading = sheet->headings[column];
	struct record record = { .type = RECORD_SCALING_POINT, .time_ns = import->origin_ns };
	struct scaling_point_record *point = &record.scaling_point;

	*point = (struct scaling_point_record){
		.curve = name,
		.unit = heading.unit,
		.speed_bits_per_s = (uint64_t)options->speed_bits_per_s,
		.frame_bytes = options->frame_bytes,
		.nic_model = nic_model_of(options),
		.forwards = heading.forwards,
	};
	array_each(row, &sheet->rows) {
		point->cores = row->cores;
		point->offered = heading.unit == RATE_PACKETS ? options->offered_pps : 0;

		int rc = read_cell(sheet, row, column, &point->rate, err)
				 ?: read_offered(sheet, row, heading, &point->offered, err);
		if (rc < 0)
			return rc;
		if (point->rate > 0) {
			writer_put(import->writer, &record);
			point->row++;
		}
	}
	return 0;
}

static const char *curve_name(const struct sheet *sheet, size_t column, bool among_files)
{
	struct document *document = sheet->document;
	const char *name = sheet->names.items[column];

	for (size_t i = 0; i < column; i++)
		if (strcmp(sheet->names.items[i], name) == 0)
			name = arena_printf(&document->memory, "%s (column %zu)", name, column + 1);
	return among_files ? arena_printf(&document->memory, "%s: %s", document->name, name) : name;
}

static int put_curves(struct import *import, const struct sheet *sheet, bool among_files,
		      struct error *err)
{
	size_t curves = 0;
	int rc = 0;

	for (size_t i = 0; i < sheet->names.count && rc == 0; i++) {
		const char *name = curve_name(sheet, i, among_files);

		if (i == sheet->cores_column || i == sheet->offered_column ||
		    !*sheet->names.items[i])
			continue;
		if (!holds_rates(sheet, i)) {
			import_unavailable(import, name, "not a rate, so no curve is drawn", "");
		} else if (counts_of_cores(sheet, i) < 2) {
			import_unavailable(import, name, "too few rates for a curve", "");
		} else {
			rc = put_curve(import, sheet, i, name, err);
			curves++;
		}
	}
	return rc < 0 || curves ? rc
				: document_error(sheet->document, sheet->header, err,
						 "no column has rates for two different numbers "
						 "of cores");
}

static int read_rows(struct sheet *sheet, struct error *err)
{
	const struct document *document = sheet->document;
	int rc = 0;

	for (const struct line *line = sheet->header + 1;
	     line < document->lines.items + document->lines.count && rc == 0; line++)
		rc = read_row(sheet, line, err);
	settle_columns(sheet);
	return rc;
}

bool scaling_table_is_certain(struct document *document)
{
	struct sheet sheet = { .document = document };
	struct error ignored;

	if (find_header(&sheet) && sheet.cores_column != NO_COLUMN)
		read_rows(&sheet, &ignored);
	array_free(&sheet.rows);
	return sheet.has_rates;
}

static int read_sheet(struct import *import, struct sheet *sheet, bool among_files,
		      struct error *err)
{
	if (!find_header(sheet))
		return error_set(err, EINVAL, "%s has no header", sheet->document->name);
	if (sheet->is_too_wide) {
		document_error(sheet->document, sheet->header, err,
			       "a table may have only %d columns", MOST_COLUMNS);
		error_remedy(err, "keep the cores and the rates that matter");
		return -EINVAL;
	}
	if (sheet->cores_column != NO_COLUMN)
		return read_rows(sheet, err) ?: put_curves(import, sheet, among_files, err);
	document_error(sheet->document, sheet->header, err,
		       "no column counts cores, so this is no scaling curve");
	error_remedy(err, "if one does, head it 'cores', 'queues' or 'threads'");
	return -EINVAL;
}

static int read_sheets(struct import *import, const document_list *documents, struct error *err)
{
	int rc = 0;

	for (size_t i = 0; i < documents->count && rc == 0; i++) {
		struct sheet sheet = { .document = documents->items[i] };

		rc = read_sheet(import, &sheet, documents->count > 1, err);
		array_free(&sheet.rows);
	}
	return rc;
}

const struct importer scaling_table_importer = {
	.name = "a CSV of cores against rate",
	.recognises = recognises,
	.read = read_sheets,
};
