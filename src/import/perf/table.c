/* perf stat's table of metrics without counts, from --topdown and --metric-only. */
#include <ctype.h>
#include <errno.h>
#include <math.h>

#include "hardware/topdown.h"
#include "import/perf/perf.h"
#include "import/perf/shares.h"
#include "import/scaling_table.h"

#define IPC_HEADING "insn_per_cycle"

struct heading {
	ARRAY(const char *) names; /* of the columns that hold figures */
	char separator;		   /* 0 for columns lined up with spaces */
	bool has_time;
};

/* Titles hold single spaces, so it takes two, or the next title's "%", to end one. */
static struct fields split_plain_heading(struct arena *arena, const char *text)
{
	char *copy = arena_string(arena, text);

	for (char *at = copy; *at; at++)
		if (*at == '%' || *at == '#' || (at[0] == ' ' && at[1] == ' '))
			*at = '|';
	return fields_of_row(arena, copy, '|');
}

static bool is_where(const char *name)
{
	static const char *const titles[] = { "",	"time", "cpu",	"cpus",	    "core",   "die",
					      "socket", "node", "ctrs", "comm-pid", "cluster" };

	for (size_t i = 0; i < LENGTH(titles); i++)
		if (strcmp(name, titles[i]) == 0)
			return true;
	return false;
}

/*
 * With -x, a unit may come first: "percent of slots  retiring". Some versions also put "time,"
 * before the first title, whatever the separator is.
 */
static const char *name_of_title(struct arena *arena, const char *title)
{
	for (const char *at = title; *at; at++)
		if (*at == ',' || (at[0] == ' ' && at[1] == ' ' && at[2] && at[2] != ' '))
			title = at + 1;
	return share_name(arena, title);
}

static bool parse_heading(struct heading *heading, struct arena *arena, const struct line *line)
{
	bool known = false;

	if (line->command || strstr(line->text, "TopdownL") ||
	    (!strcasestr(line->text, "retiring") && !strcasestr(line->text, "insn per") &&
	     !strcasestr(line->text, IPC_HEADING)))
		return false;

	struct heading found = { .separator = fields_separator(line->text) };
	struct fields cells = found.separator ? fields_of_row(arena, line->text, found.separator)
					      : split_plain_heading(arena, line->text);
	for (size_t i = 0; i < cells.count; i++) {
		const char *name = name_of_title(arena, cells.items[i]);

		if (isdigit(*name) || *name == '<' || *name == '{') {
			known = false;
			break;
		}
		known |= topdown_is_level_1(name) || strcmp(name, IPC_HEADING) == 0;
		found.has_time |= strcmp(name, "time") == 0;
		if (!is_where(name))
			*array_push(&found.names) = name;
	}
	if (known) {
		array_free(&heading->names);
		*heading = found;
	} else {
		array_free(&found.names);
	}
	return known;
}

static bool is_heading(struct document *document, const struct line *line)
{
	struct heading heading = { 0 };
	bool found = parse_heading(&heading, &document->memory, line);

	array_free(&heading.names);
	return found;
}

static bool recognises(struct document *document)
{
	return document_any(document, is_heading) && !scaling_table_is_certain(document);
}

static bool parse_figure(struct arena *arena, const char *text, double *value)
{
	text = arena_printf(arena, "%.*s", (int)strcspn(text, "%"), text);
	return number_printed(text, value);
}

/* A hybrid CPU has columns for each type of core, and perf does not say which are whose. */
static int check_heading(const struct heading *heading, struct document *document,
			 const struct line *line, struct error *err)
{
	size_t retiring = 0, ipc = 0;

	array_each(name, &heading->names) {
		retiring += strcmp(*name, "retiring") == 0;
		ipc += strcmp(*name, IPC_HEADING) == 0;
	}
	if (retiring < 2 && ipc < 2)
		return 0;
	document_error(document, line, err, "two columns have the same heading");
	error_remedy(err, "on a hybrid CPU, run perf stat with --cputype core or --cputype atom");
	return -EINVAL;
}

/* Whether it is a row, even if its first figure is missing or its time is spoiled. */
static bool is_row(struct document *document, const struct line *line, struct fields cells,
		   size_t first, const struct heading *heading)
{
	size_t whole = first + heading->names.count;
	double value;

	if (parse_figure(&document->memory, field_at(cells, first), &value))
		return true;
	if (!heading->separator ||
	    !parse_figure(&document->memory, field_at(cells, first + 1), &value))
		return false;
	if (cells.count == whole + 1)
		document_doubt(document, line, NO_NUMBER);
	return cells.count == whole;
}

static int take_row(share_list *shares, const struct heading *heading, struct document *document,
		    const struct line *line, struct error *err)
{
	struct arena *arena = &document->memory;
	struct fields cells = heading->separator
				      ? fields_of_row(arena, line->text, heading->separator)
				      : fields_of_words(arena, line->text);
	struct share share = { .line = line, .coverage_pct = NAN };
	double time_s;

	/* A spreadsheet drops the decimals by which a time is told from a figure. */
	if (heading->has_time && cells.count > heading->names.count &&
	    number_printed(cells.items[0], &time_s))
		cells.items[0] = arena_printf(arena, "%.9f", time_s);

	size_t first = take_when_where(cells, &share.where);
	if (!is_row(document, line, cells, first, heading))
		return 0;
	if (!heading->separator && cells.count - first != heading->names.count) {
		if (line->may_be_cut || isalpha(*field_at(cells, first + 1)))
			return 0;
		document_error(document, line, err, "it has %zu figures under %zu headings",
			       cells.count - first, heading->names.count);
		error_remedy(err, "run perf stat with -x, so that empty columns show");
		return -EINVAL;
	}
	for (size_t i = 0; i < heading->names.count && first + i < cells.count; i++) {
		const char *cell = field_at(cells, first + i);
		bool is_cut =
			line->may_be_cut && first + i + 1 == cells.count && !strpbrk(cell, ".,");

		share.name = strcmp(heading->names.items[i], IPC_HEADING) == 0
				     ? FIGURE_IPC
				     : heading->names.items[i];
		if (!is_cut && parse_figure(arena, cell, &share.value))
			*array_push(shares) = share;
		else if (*cell)
			document_doubt(document, line, is_cut ? MAY_BE_CUT : NO_NUMBER);
	}
	return 0;
}

static int read_table(struct import *import, struct document *document, struct error *err)
{
	struct heading heading = { 0 };
	share_list shares = { 0 };
	int rc = 0;

	array_each(line, &document->lines) {
		if (parse_heading(&heading, &document->memory, line))
			rc = rc ?: check_heading(&heading, document, line, err);
		else if (heading.names.count)
			rc = rc ?: take_row(&shares, &heading, document, line, err);
	}
	rc = rc ?: shares_put(import, document, &shares, err);
	array_free(&heading.names);
	array_free(&shares);
	return rc;
}

static int read_tables(struct import *import, const document_list *documents, struct error *err)
{
	int rc = 0;

	array_each(document, documents)
		rc = rc ?: read_table(import, *document, err);
	return rc;
}

const struct importer perf_table_importer = {
	.name = "perf stat --topdown",
	.recognises = recognises,
	.read = read_tables,
};
