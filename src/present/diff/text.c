#include <sys/param.h>

#include "present/diff/diff.h"
#include "present/terminal.h"
#include "verdict/diff/words.h"

#define LABEL_COLUMNS 9
#define STEADY_FUNCTIONS 3
#define MORE_STEADY_FUNCTIONS 15
#define MOST_LONE_FIGURES 6

struct sheet {
	struct terminal terminal;
	const struct conclusion *conclusion;
	const struct diff *diff;
	bool all;
};

#define sheet_printf(sheet, ...) terminal_printf(&(sheet)->terminal, __VA_ARGS__)

/* The word, if any, stands out at the start of the text. */
static void write_line(struct sheet *sheet, const char *label, enum style style, const char *word,
		       const char *text)
{
	terminal_put(&sheet->terminal, STYLE_BOLD, label);
	if (word)
		terminal_wrap(&sheet->terminal, style, LABEL_COLUMNS, word);
	terminal_paragraph(&sheet->terminal, STYLE_PLAIN, LABEL_COLUMNS, text);
}

static void write_conclusion(struct sheet *sheet)
{
	static const enum style styles[] = {
		[OUTCOME_SAME] = STYLE_GOOD,	   [OUTCOME_BETTER] = STYLE_GOOD,
		[OUTCOME_WORSE] = STYLE_BAD,	   [OUTCOME_MIXED] = STYLE_WARNING,
		[OUTCOME_CHANGED] = STYLE_WARNING, [OUTCOME_UNKNOWN] = STYLE_WARNING,
	};
	const struct conclusion *conclusion = sheet->conclusion;

	write_line(sheet, "Verdict", styles[conclusion->outcome], outcome_name(conclusion->outcome),
		   conclusion->outcome == OUTCOME_UNKNOWN
			   ? sheet_printf(sheet, "- %s", conclusion->summary)
			   : sheet_printf(sheet, "(%s) - %s",
					  confidence_name(conclusion->confidence),
					  conclusion->summary));
	array_each(caveat, &conclusion->caveats)
		write_line(sheet, "Mind", STYLE_PLAIN, NULL, *caveat);
	if (conclusion->advice)
		write_line(sheet, "Next", STYLE_PLAIN, NULL, conclusion->advice);
}

static void write_gates(struct sheet *sheet, const gate_list *gates)
{
	static const enum style styles[] = { STYLE_GOOD, STYLE_WARNING, STYLE_BAD };

	array_each(gate, gates)
		write_line(sheet, "Gate", styles[gate->result], gate_result_name(gate->result),
			   sheet_printf(sheet, "(%s) - %s.", gate->text, gate->why));
}

static void write_sides(struct sheet *sheet)
{
	struct grid grid = { .alignment = "lnll" };

	terminal_heading(&sheet->terminal, "Runs", NULL);
	grid_row(&grid, "", "input", "time", "limit");
	for (enum when when = BEFORE; when < SIDES; when++) {
		const struct run *run = &sheet->diff->sides[when].report->run;

		grid_row(&grid, when_name(when), sheet->diff->sides[when].name,
			 run->target_kind == TARGET_IMPORT && !sheet->diff->sides[when].slices
				 ? "-"
				 : sheet_printf(sheet, "%.2f to %.2f s", seconds(run->from_ns),
						seconds(run->from_ns + run->duration_ns)),
			 limit_name(sheet->conclusion->verdicts[when].decisive->limit));
	}
	grid_print(&grid, &sheet->terminal);
}

static void write_setup(struct sheet *sheet)
{
	const struct diff *diff = sheet->diff;
	struct grid grid = { .alignment = "lnn" };

	terminal_heading(&sheet->terminal, "Set-up",
			 diff->settings_compared
				 ? sheet_printf(sheet,
						"settings known on both sides: %zu; different: %zu",
						diff->settings_compared, diff->setup.count)
				 : "no setting is known on both sides");
	if (!diff->setup.count)
		return;
	grid_row(&grid, "", "before", "after");
	array_each(change, &diff->setup)
		grid_row(&grid,
			 sheet_printf(sheet, "%s%s%s", change->subject,
				      *change->subject ? ": " : "", change->name),
			 change->values[BEFORE], change->values[AFTER]);
	grid_print(&grid, &sheet->terminal);
}

const char *diff_figure_name(struct arena *memory, const struct diff_figure *figure)
{
	const char *name = figure->type->label;

	if (figure->measure == MEASURE_TOPDOWN)
		return figure->subject;
	if (*figure->subject)
		name = arena_printf(memory, "%s: %s", figure->subject, name);
	return *figure->detail ? arena_printf(memory, "%s, %s", name, figure->detail) : name;
}

bool diff_figure_is_main(const struct conclusion *conclusion, const struct diff_figure *figure)
{
	return figure_is_live(figure) &&
	       (figure->type->decides || figure->movement || figure == conclusion->lead);
}

static bool is_shown(const struct sheet *sheet, const struct diff_figure *figure)
{
	return sheet->all ? figure_is_live(figure) : diff_figure_is_main(sheet->conclusion, figure);
}

static void add_figure(struct sheet *sheet, struct grid *grid, const struct diff_figure *figure)
{
	enum outcome outcome = figure_outcome(sheet->conclusion, figure);
	const char *word = outcome == OUTCOME_SAME	? ""
			   : outcome != OUTCOME_CHANGED ? outcome_name(outcome)
			   : figure->movement > 0	? "up"
							: "down";

	grid_row(grid, diff_figure_name(&sheet->terminal.scratch, figure),
		 say_value(figure, BEFORE).text, say_value(figure, AFTER).text,
		 say_change(figure).text,
		 figure->is_tested ? say_amount(figure, figure->noise).text : "unknown", word);
}

static void write_figures(struct sheet *sheet)
{
	struct grid grid = { .alignment = "nrrrrl" };
	const char *section = "", *note = "noise: how far apart two like runs may be";
	size_t hidden = 0;

	array_each(each, &sheet->diff->figures) {
		const struct diff_figure *figure = *each;

		if (!is_shown(sheet, figure)) {
			hidden += figure_is_live(figure);
			continue;
		}
		if (strcmp(section, figure->type->section) != 0) {
			grid_print(&grid, &sheet->terminal);
			section = figure->type->section;
			terminal_heading(&sheet->terminal, section, note);
			note = NULL;
			grid_row(&grid, "", "before", "after", "change", "noise");
		}
		add_figure(sheet, &grid, figure);
	}
	grid_print(&grid, &sheet->terminal);
	if (hidden)
		terminal_paragraph(&sheet->terminal, STYLE_DIM, 2,
				   sheet_printf(sheet, "--all adds %zu that did not move", hidden));
}

static void add_function(struct sheet *sheet, struct grid *grid,
			 const struct diff_function *function)
{
	const struct function_side *sides = function->sides;
	const char *cost = "";

	if (sheet->diff->functions.work)
		cost = sheet_printf(sheet, "%s to %s", units_time(sides[BEFORE].cost_ns).text,
				    units_time(sides[AFTER].cost_ns).text);
	grid_row(grid, function->function->name, units_percent(sides[BEFORE].pct).text,
		 units_percent(sides[AFTER].pct).text,
		 sheet_printf(sheet, "%+.1f", function->change_points),
		 isnan(function->noise_points)
			 ? "-"
			 : sheet_printf(sheet, "%.1f", function->noise_points),
		 cost,
		 !function->movement	  ? ""
		 : function->movement > 0 ? "grew"
					  : "shrank");
}

static void write_functions(struct sheet *sheet)
{
	const struct diff_functions *functions = &sheet->diff->functions;
	size_t shown =
		MIN(functions->all.count,
		    functions->moved + (sheet->all ? MORE_STEADY_FUNCTIONS : STEADY_FUNCTIONS));
	struct grid grid = { .alignment = "nrrrrrl" };

	if (!shown)
		return;
	terminal_heading(&sheet->terminal, "Functions",
			 "shares of the CPU time; one that only gave way to another is not marked");
	grid_row(&grid, "", "before", "after", "points", "noise",
		 functions->work ? sheet_printf(sheet, "a %s", functions->work) : "");
	for (size_t i = 0; i < shown; i++)
		add_function(sheet, &grid, functions->all.items[i]);
	grid_print(&grid, &sheet->terminal);
}

static void write_lone(struct sheet *sheet, enum when when)
{
	const struct diff *diff = sheet->diff;
	const char *list = NULL;
	size_t count = 0;

	if (!diff->functions.all.count && diff->sides[when].report->profile.functions.count)
		list = "functions";
	array_each(figure, &diff->figures)
		if (!figure_is_paired(*figure) && (*figure)->sides[when].value > 0 &&
		    (count++ < MOST_LONE_FIGURES || sheet->all))
			list = sheet_printf(sheet, "%s%s%s", list ?: "", list ? "; " : "",
					    diff_figure_name(&sheet->terminal.scratch, *figure));
	if (count > MOST_LONE_FIGURES && !sheet->all)
		list = sheet_printf(sheet, "%s; and %zu more", list, count - MOST_LONE_FIGURES);
	if (!list)
		return;
	terminal_heading(&sheet->terminal, sheet_printf(sheet, "Measured only %s", when_name(when)),
			 NULL);
	terminal_paragraph(&sheet->terminal, STYLE_DIM, 2, list);
}

void diff_text_write(FILE *out, const struct conclusion *conclusion, const gate_list *gates,
		     bool all)
{
	struct sheet sheet = { .conclusion = conclusion, .diff = conclusion->diff, .all = all };

	terminal_init(&sheet.terminal, out);
	write_conclusion(&sheet);
	write_gates(&sheet, gates);
	write_sides(&sheet);
	write_figures(&sheet);
	write_functions(&sheet);
	write_setup(&sheet);
	write_lone(&sheet, BEFORE);
	write_lone(&sheet, AFTER);
	terminal_free(&sheet.terminal);
}
