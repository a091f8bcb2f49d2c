/*
 * toplev's text and CSV. Both give a node's path, such as Backend_Bound.Memory_Bound, and then its
 * value and unit, in an order that varies with the version.
 */
#include <ctype.h>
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

static bool parse_cells(struct share *share, struct arena *arena, struct fields cells,
			const struct line *line, bool is_csv)
{
	size_t index = 0;

	*share = (struct share){ .where.time_s = NAN, .line = line, .coverage_pct = NAN };
	for (; index < cells.count && !parse_path(share, arena, cells.items[index]); index++) {
		const char *cell = cells.items[index];
		const char *core_type = core_type_named(arena_printf(arena, "cpu_%s", cell));
		double number;

		/* perf stat's remarks name nodes too, but after a count. */
		if (!index && number_printed(cell, &number) && strpbrk(cell, ".,"))
			share->where.time_s = number;
		else if (core_type)
			share->core_type = core_type;
		else if (!parse_place(cell, &share->where) &&
			 (index > 2 || (*cell && !isupper(*cell))))
			return false;
	}
	while (++index < cells.count && !number_printed(cells.items[index], &share->value))
		;
	if (index >= cells.count || !strchr(line->text, '%') ||
	    (line->may_be_cut && index + 1 == cells.count && !strpbrk(cells.items[index], ".,")))
		return false;
	if (is_csv)
		number_printed(field_at(cells, index + COVERAGE_AFTER_VALUE), &share->coverage_pct);
	return true;
}

static bool parse_line(struct share *share, struct arena *arena, const struct line *line)
{
	/* --summary repeats the intervals above it. */
	if (line->command || !strchr(line->text, '%') || strstr(line->text, "SUMMARY"))
		return false;

	char separator = fields_separator(line->text);
	return (separator && parse_cells(share, arena, fields_of_row(arena, line->text, separator),
					 line, true)) ||
	       parse_cells(share, arena, fields_of_words(arena, line->text), line, false);
}

static bool recognises(struct document *document)
{
	struct share share;

	array_each(line, &document->lines)
		if (parse_line(&share, &document->memory, line) &&
		    strcmp(share.name, COVERAGE_ROW) != 0)
			return true;
	return false;
}

/* A row of coverage follows the nodes that it is about. */
static void apply_coverage(share_list *shares, double coverage_pct)
{
	for (size_t i = shares->count; i-- && isnan(shares->items[i].coverage_pct);)
		shares->items[i].coverage_pct = coverage_pct;
}

static int read_one(struct import *import, struct document *document, struct error *err)
{
	share_list shares = { 0 };
	struct share share;

	array_each(line, &document->lines) {
		if (!parse_line(&share, &document->memory, line))
			continue;
		if (strcmp(share.name, COVERAGE_ROW) == 0)
			apply_coverage(&shares, share.value);
		else
			*array_push(&shares) = share;
	}

	int rc = shares_put(import, document, &shares, err);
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
