/*
 * toplev's text and CSV. Both give a node's path, such as Backend_Bound.Memory_Bound, and then its
 * value and unit, in an order that varies with the version.
 */
#include <ctype.h>
#include <errno.h>
#include <math.h>

#include "hardware/core_types.h"
#include "hardware/topdown.h"
#include "import/perf/perf.h"
#include "import/perf/shares.h"

#define COVERAGE_ROW "mux"
/* In CSV, after the value: the unit, description, sample event and deviation. */
#define COVERAGE_AFTER_VALUE 5

/* Sets the name, parent and level from a path that starts at level 1. */
static bool parse_path(struct share *share, struct arena *arena, const char *text)
{
	struct fields steps = fields_of_row(arena, text, '.');
	const char *root = share_name(arena, field_at(steps, 0));

	if (!isupper(*text) || strchr(text, ' ') ||
	    (!topdown_is_level_1(root) && strcmp(root, COVERAGE_ROW) != 0))
		return false;
	share->level = steps.count;
	share->name = share_name(arena, steps.items[steps.count - 1]);
	share->parent = steps.count > 1 ? share_name(arena, steps.items[steps.count - 2]) : NULL;
	return true;
}

struct row {
	struct share share;
	const char *doubt; /* if it has no share */
	bool has_columns;  /* in CSV, where they could also be one share with a decimal comma */
};

/* Returns the index of the path, or the count of cells if this is no row. */
static size_t take_lead(struct row *row, struct arena *arena, struct fields cells)
{
	struct share *share = &row->share;
	size_t index = 0;

	for (; index < cells.count && !parse_path(share, arena, cells.items[index]); index++) {
		const char *cell = cells.items[index];
		const char *core_type = core_type_named(arena_printf(arena, "cpu_%s", cell));
		double number;

		if (strspn(cell, ".") == strlen("...") && isupper(cell[strlen("...")]))
			row->doubt = "names a node as toplev --abbrev does, without its parents";
		/* perf stat's remarks name nodes too, but after a count. */
		if (!index && number_printed(cell, &number) && strpbrk(cell, ".,"))
			share->where.time_s = number;
		else if (core_type)
			share->core_type = core_type;
		else if (!parse_place(cell, &share->where) &&
			 (index > 2 || (*cell && !isupper(*cell))))
			return cells.count;
	}
	return index;
}

/* In text, a node that was multiplexed ends in "[33.3%]". */
static void take_bracket(struct share *share, struct arena *arena, const char *text)
{
	const char *open = strrchr(text, '[');

	if (!open)
		return;
	open += 1 + strspn(open + 1, " ");
	number_printed(arena_printf(arena, "%.*s", (int)strcspn(open, "%"), open),
		       &share->coverage_pct);
}

/* With --columns, * follows the bottleneck and ? a share that is below its threshold. */
static bool read_share(struct arena *arena, const char *text, double *value)
{
	return number_printed(arena_printf(arena, "%.*s", (int)strcspn(text, "*?"), text), value);
}

/* --columns gives the other CPUs' shares next. Their mean is what a row for each would come to. */
static void take_columns(struct share *share, struct arena *arena, struct fields cells,
			 size_t first)
{
	double value, sum = 0;
	size_t count = 0;

	for (; read_share(arena, field_at(cells, first + count), &value); count++) {
		if (share->level == 1 && !topdown_share_is_possible(value)) {
			share->value = value;
			return;
		}
		sum += value;
	}
	if (count)
		share->value = sum / (double)count;
}

static bool parse_cells(struct row *row, struct arena *arena, struct fields cells,
			const struct line *line, bool is_csv)
{
	struct share *share = &row->share;

	*row = (struct row){ .share = { .where.time_s = NAN, .line = line, .coverage_pct = NAN } };

	size_t index = take_lead(row, arena, cells);
	if (index++ == cells.count)
		return false;

	size_t after_path = index;
	while (!is_csv && index < cells.count && !strpbrk(cells.items[index], DIGITS))
		index++;

	const char *value = field_at(cells, index);
	if (line->may_be_cut && index + 1 >= cells.count && !strpbrk(value, ".,")) {
		row->doubt = MAY_BE_CUT;
	} else if (!read_share(arena, value, &share->value)) {
		row->doubt = NO_NUMBER;
	} else if (is_csv) {
		row->has_columns = isdigit((unsigned char)*field_at(cells, index + 1));
		number_printed(field_at(cells, index + COVERAGE_AFTER_VALUE), &share->coverage_pct);
	} else {
		take_columns(share, arena, cells, after_path);
		take_bracket(share, arena, line->text);
	}
	return !row->doubt;
}

static bool parse_line(struct row *row, struct arena *arena, const struct line *line)
{
	*row = (struct row){ 0 };
	/* --summary repeats the intervals above it. */
	if (line->command || !strchr(line->text, '%') || strstr(line->text, "SUMMARY"))
		return false;

	char separator = fields_separator(line->text);
	if (separator &&
	    parse_cells(row, arena, fields_of_row(arena, line->text, separator), line, true))
		return true;
	return !row->doubt &&
	       parse_cells(row, arena, fields_of_words(arena, line->text), line, false);
}

static bool is_node(struct document *document, const struct line *line)
{
	struct row row;

	return parse_line(&row, &document->memory, line) &&
	       strcmp(row.share.name, COVERAGE_ROW) != 0;
}

static bool recognises(struct document *document)
{
	return document_any(document, is_node);
}

/* A row of coverage follows the nodes that it is about. */
static void apply_coverage(share_list *shares, double coverage_pct)
{
	for (size_t i = shares->count; i-- && isnan(shares->items[i].coverage_pct);)
		shares->items[i].coverage_pct = coverage_pct;
}

static int take_line(share_list *shares, struct document *document, const struct line *line,
		     struct error *err)
{
	struct row row;
	bool has_share = parse_line(&row, &document->memory, line);

	if (row.has_columns) {
		document_error(document, line, err, "this row of toplev has a share for each CPU");
		error_remedy(err, "run toplev without --columns, or without -x");
		return -EINVAL;
	}
	if (row.doubt)
		document_doubt(document, line, row.doubt);
	if (has_share && strcmp(row.share.name, COVERAGE_ROW) == 0)
		apply_coverage(shares, row.share.value);
	else if (has_share)
		*array_push(shares) = row.share;
	return 0;
}

static int read_one(struct import *import, struct document *document, struct error *err)
{
	share_list shares = { 0 };
	int rc = 0;

	array_each(line, &document->lines)
		rc = rc ?: take_line(&shares, document, line, err);
	rc = rc ?: shares_put(import, document, &shares, err);
	array_free(&shares);
	return rc;
}

static int read_all(struct import *import, const document_list *documents, struct error *err)
{
	int rc = 0;

	array_each(document, documents)
		rc = rc ?: read_one(import, *document, err);
	return rc;
}

const struct importer toplev_importer = {
	.name = "toplev",
	.recognises = recognises,
	.read = read_all,
};
