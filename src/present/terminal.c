#include "present/terminal.h"

#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/text.h"
#include "present/names.h"

#define PIPE_COLUMNS 100
#define LEAST_COLUMNS 60
#define MOST_PROSE_COLUMNS 120
#define GRID_GAP 2
#define GRID_LEAST_TEXT_COLUMNS 8
#define ELLIPSIS ".."

bool terminal_has_colour(FILE *out)
{
	const char *no_colour = getenv("NO_COLOR"), *kind = getenv("TERM");

	return isatty(fileno(out)) && !(no_colour && *no_colour) &&
	       !(kind && strcmp(kind, "dumb") == 0);
}

void terminal_init(struct terminal *terminal, FILE *out)
{
	struct winsize size = { 0 };

	if (isatty(fileno(out)))
		ioctl(fileno(out), TIOCGWINSZ, &size);
	*terminal = (struct terminal){
		.out = out,
		.columns = size.ws_col ? MAX(size.ws_col, LEAST_COLUMNS) : PIPE_COLUMNS,
		.colour = terminal_has_colour(out),
	};
}

void terminal_free(struct terminal *terminal)
{
	arena_free(&terminal->scratch);
}

static void set_style(struct terminal *terminal, enum style style)
{
	static const char *const codes[] = { "0", "1", "2", "1;32", "1;33", "1;31" };

	if (terminal->marks_styles)
		fputc(1 + (int)style, terminal->out);
	else if (terminal->colour)
		fprintf(terminal->out, "\033[%sm", codes[style]);
}

static void pad(struct terminal *terminal, size_t column)
{
	for (; terminal->column < column; terminal->column++)
		fputc(' ', terminal->out);
}

static void emit(struct terminal *terminal, const char *printable)
{
	fputs(printable, terminal->out);
	terminal->column += text_columns(printable);
}

/* Shortens the text in place to fit. */
static void emit_fitted(struct terminal *terminal, char *printable, size_t columns)
{
	bool too_long = text_columns(printable) > columns;

	if (too_long)
		printable[text_fit(printable, columns - MIN(columns, strlen(ELLIPSIS)))] = '\0';
	emit(terminal, printable);
	if (too_long)
		emit(terminal, ELLIPSIS);
}

void terminal_end_line(struct terminal *terminal)
{
	fputc('\n', terminal->out);
	terminal->column = 0;
}

void terminal_wrap(struct terminal *terminal, enum style style, size_t indent, const char *text)
{
	char *words = text_printable(text), *rest;
	size_t columns = MIN(terminal->columns, MOST_PROSE_COLUMNS);

	set_style(terminal, style);
	for (char *word = strtok_r(words, " ", &rest); word; word = strtok_r(NULL, " ", &rest)) {
		if (terminal->column > indent &&
		    terminal->column + 1 + text_columns(word) > columns)
			terminal_end_line(terminal);
		pad(terminal,
		    terminal->column < indent || !terminal->column ? indent : terminal->column + 1);
		emit(terminal, word);
	}
	set_style(terminal, STYLE_PLAIN);
	free(words);
}

void terminal_paragraph(struct terminal *terminal, enum style style, size_t indent,
			const char *text)
{
	terminal_wrap(terminal, style, indent, text);
	terminal_end_line(terminal);
}

void terminal_put(struct terminal *terminal, enum style style, const char *text)
{
	char *printable = text_printable(text);

	set_style(terminal, style);
	emit_fitted(terminal, printable,
		    terminal->columns - MIN(terminal->column, terminal->columns));
	set_style(terminal, STYLE_PLAIN);
	free(printable);
}

void terminal_space(struct terminal *terminal)
{
	if (!terminal->is_tight)
		terminal_end_line(terminal);
}

void terminal_heading(struct terminal *terminal, const char *title, const char *note)
{
	terminal_space(terminal);
	terminal_put(terminal, STYLE_BOLD, title);
	if (note && terminal->is_tight)
		terminal_put(terminal, STYLE_DIM, terminal_printf(terminal, " (%s)", note));
	else if (note)
		terminal_wrap(terminal, STYLE_DIM, GRID_GAP,
			      terminal_printf(terminal, "(%s)", note));
	terminal_end_line(terminal);
}

void grid_add(struct grid *grid, const char *const *cells)
{
	for (size_t i = 0; grid->alignment[i]; i++)
		*array_push(&grid->cells) = text_printable(cells[i] ?: "");
}

void grid_note(struct grid *grid, const char *text)
{
	if (*text)
		*array_slot(&grid->notes, grid->cells.count / strlen(grid->alignment) - 1) = text;
}

static void fit_widths(const struct grid *grid, size_t *widths, size_t available)
{
	size_t columns = strlen(grid->alignment), total = 0;
	const char *subject = strchr(grid->alignment, 'n');

	for (size_t i = 0; i < grid->cells.count; i++) {
		size_t width = MIN(text_columns(grid->cells.items[i]), available);

		widths[i % columns] = MAX(widths[i % columns], width);
	}
	for (size_t i = 0; i < columns; i++)
		total += GRID_GAP + widths[i];
	for (; total > available; total--) {
		size_t *widest = NULL, most = 0;

		for (size_t i = 0; i < columns; i++) {
			/* The first name is what a row is about, so it may be twice as wide. */
			size_t bulk = grid->alignment + i == subject ? widths[i] / 2 : widths[i];

			if (grid->alignment[i] != 'r' && widths[i] > GRID_LEAST_TEXT_COLUMNS &&
			    bulk > most) {
				widest = &widths[i];
				most = bulk;
			}
		}
		if (!widest)
			break;
		--*widest;
	}
}

void grid_print(struct grid *grid, struct terminal *terminal)
{
	size_t columns = strlen(grid->alignment), widths[GRID_MAX_COLUMNS] = { 0 };

	fit_widths(grid, widths, terminal->columns);
	for (size_t row = 0, first = 0; first < grid->cells.count; row++, first += columns) {
		size_t start = GRID_GAP;

		set_style(terminal, first ? STYLE_PLAIN : STYLE_DIM);
		for (size_t i = 0; i < columns; i++) {
			char *cell = grid->cells.items[first + i];
			size_t spare = widths[i] - MIN(text_columns(cell), widths[i]);

			if (*cell)
				pad(terminal, grid->alignment[i] == 'r' ? start + spare : start);
			if (grid->alignment[i] == 'n')
				name_fit(cell, widths[i]);
			emit_fitted(terminal, cell, widths[i]);
			start += widths[i] + GRID_GAP;
			free(cell);
		}
		set_style(terminal, STYLE_PLAIN);
		terminal_end_line(terminal);

		const char *note = *array_slot(&grid->notes, row);
		if (note && !terminal->is_tight) {
			terminal_wrap(terminal, STYLE_DIM, widths[0] + 2 * GRID_GAP, note);
			terminal_end_line(terminal);
		}
	}
	array_free(&grid->notes);
	array_free(&grid->cells);
}
