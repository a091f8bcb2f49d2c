/* One line of another tool's output, less what terminals, mail and spreadsheets add to it. */
#pragma once

#include <regex.h>
#include <stdbool.h>

#include "base/alloc.h"

/*
 * It has no byte-order mark, colour codes, line end, quote marks ("> "), echoed ^C, trailing blanks
 * or trailing empty cells, nor quotes around the whole, and its no-break spaces are plain ones.
 * Indentation and blank lines are kept.
 */
struct line {
	const char *text;
	size_t number;	     /* from 1 */
	const char *command; /* if the line is a shell's prompt, what was typed there; else NULL */
	bool may_be_cut;     /* it is the last and has no line end, so its last word may be short */
	bool is_doubted;     /* by document_doubt() */
};

/* It fails only for want of memory. Free it with regfree(). */
bool line_compile_prompt(regex_t *prompt);

/* Sets the text and command, given may_be_cut. Returns false if the bytes are not UTF-8 text. */
bool line_clean(struct line *line, struct arena *arena, const char *start, const char *end,
		const regex_t *prompt);
