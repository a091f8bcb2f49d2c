/* Laying out text for a terminal. Everything passes through here, and is made printable. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

#include "base/alloc.h"
#include "base/array.h"

enum style {
	STYLE_PLAIN,
	STYLE_BOLD,
	STYLE_DIM,
	STYLE_GOOD,
	STYLE_WARNING,
	STYLE_BAD,
	STYLE_COUNT,
};

/* A style's mark is the byte 1 + style, which printable text never holds. */
static inline bool is_style_mark(char byte)
{
	return byte > 0 && byte <= STYLE_COUNT;
}

static inline enum style style_of_mark(char mark)
{
	return mark - 1;
}

struct terminal {
	FILE *out;
	size_t columns;
	bool colour;
	bool marks_styles;    /* for a screen to draw, in place of escape codes */
	bool is_tight;	      /* no blank lines, and headings of one line */
	size_t column;	      /* where the next text goes */
	struct arena scratch; /* for text that lasts until terminal_free() */
};

bool terminal_has_colour(FILE *out);

/* Decides on colour and width from what out is connected to. */
void terminal_init(struct terminal *terminal, FILE *out);
void terminal_free(struct terminal *terminal);

#define terminal_printf(terminal, ...) arena_printf(&(terminal)->scratch, __VA_ARGS__)

/* Continues the line, wrapping between words onto lines that start at indent. */
void terminal_wrap(struct terminal *terminal, enum style style, size_t indent, const char *text);

/* The same, and ends the line. */
void terminal_paragraph(struct terminal *terminal, enum style style, size_t indent,
			const char *text);

/* Continues the line, and cuts the text short rather than wrap. */
void terminal_put(struct terminal *terminal, enum style style, const char *text);

void terminal_end_line(struct terminal *terminal);

/* A blank line, if there is room for such. */
void terminal_space(struct terminal *terminal);

/* A blank line, the title, and a dim note that explains the section's terms. */
void terminal_heading(struct terminal *terminal, const char *title, const char *note);

#define GRID_MAX_COLUMNS 12

/* A table. Its first row is its heading. Left-aligned columns give way when it is too wide. */
struct grid {
	const char *alignment; /* for each column: 'r'ight, 'l'eft, or left for a 'n'ame */
	ARRAY(char *) cells;
	ARRAY(const char *) notes; /* by row */
};

/* Copies the cells of one row. */
#define grid_row(grid, ...) grid_add(grid, (const char *const[GRID_MAX_COLUMNS]){ __VA_ARGS__ })
void grid_add(struct grid *grid, const char *const *cells);

/* A dim line under the last row. The text must last until the grid is printed. */
void grid_note(struct grid *grid, const char *text);

/* Prints it and frees it. */
void grid_print(struct grid *grid, struct terminal *terminal);
