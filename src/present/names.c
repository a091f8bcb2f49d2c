#include "present/names.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>
#include <sys/param.h>

#include "base/text.h"

#define DOTS 2
#define PARAMETER_COLUMNS 12

/* Puts dots for the text from start up to end, unless they would take more room. */
static void elide(char *start, const char *end)
{
	if (end - start < DOTS)
		return;
	memset(start, '.', DOTS);
	memmove(start + DOTS, end, strlen(end) + 1);
}

/* Unlike the bracket of operator<, "(anonymous namespace)" or Rust's <Type as Trait>. */
static bool follows_name(const char *name, const char *bracket)
{
	size_t length = strlen("operator");

	if (bracket >= name + length && strncmp(bracket - length, "operator", length) == 0)
		return false;
	return bracket > name && (isalnum((unsigned char)bracket[-1]) ||
				  strchr(*bracket == '<' ? "_:" : "_<>=)]", bracket[-1]));
}

/* The > that closes it, or else the end of a name that was cut. */
static const char *find_closing(const char *bracket)
{
	for (int depth = 1; *++bracket;) {
		depth += (*bracket == '<') - (*bracket == '>' && bracket[-1] != '-');
		if (!depth)
			break;
	}
	return bracket;
}

void name_fold_templates(char *name)
{
	for (char *at = name; (at = strchr(at, '<')); at++)
		if (follows_name(name, at))
			elide(at + 1, find_closing(at));
}

/* Shortens the text to so many columns, of which the first `kept` stay its own. */
static void cut_middle(char *text, size_t columns, size_t kept)
{
	size_t length = text_columns(text);

	if (length <= columns || columns < DOTS)
		return;

	size_t tail_columns = columns - DOTS - MIN(kept, columns - DOTS);
	char *tail = text + text_fit(text, length - tail_columns);

	/* A wide character may straddle the cut. */
	if (text_columns(tail) > tail_columns)
		tail = text + text_fit(text, length - tail_columns + 1);
	elide(text + text_fit(text, MIN(kept, columns - DOTS)), tail);
}

void name_fit(char *name, size_t columns)
{
	if (text_columns(name) > columns)
		name_fold_templates(name);

	char *parameters = strchr(name, '(');

	while (parameters && !follows_name(name, parameters))
		parameters = strchr(parameters + 1, '(');
	if (parameters && text_columns(name) > columns) {
		size_t before = text_columns(name) - text_columns(parameters);

		cut_middle(parameters, MAX(columns - MIN(before, columns), PARAMETER_COLUMNS), 1);
	}
	cut_middle(name, columns,
		   parameters || strstr(name, "::") ? 0 : (columns - MIN(columns, DOTS)) / 3);
}
