/* Cutting a line into fields, and reading numbers however a locale writes them. */
#pragma once

#include "import/document.h"

#define BLANKS " \t"
#define DIGITS "0123456789"
#define EPOCH_DIGITS 10 /* of a time in seconds since 1970 */

/* The fields live in the arena that they were cut with. */
struct fields {
	const char **items;
	size_t count;
};

/* Empty past the end. */
static inline const char *field_at(struct fields fields, size_t index)
{
	return index < fields.count ? fields.items[index] : "";
}

/* At runs of blanks. */
struct fields fields_of_words(struct arena *arena, const char *text);

/* At each separator, with CSV's quoting, and without the blanks around each field. */
struct fields fields_of_row(struct arena *arena, const char *text, char separator);

/* The one of ",;\t|" that cuts the text into the most fields, or 0 if it has none. */
char fields_separator(const char *text);

/* A whole number, with or without groups of three: 1234567, 1,234,567, 1.234.567, 1 234 567. */
bool number_whole(const char *text, double *value);

/*
 * A number that may have a sign, groups, a fraction after the decimal mark, and an exponent.
 * With a mark of 0 it is told from the text, which fails for "1,234" and "1.234".
 */
bool number_real(const char *text, char decimal_mark, double *value);

/* A number that is never grouped, such as a percentage: a comma in it is a decimal mark. */
bool number_printed(const char *text, double *value);

/* The value of a decimal mark and its digits, or 0 if the text does not start with one. */
double fraction_at(const char *text);

/* "23:59:58", maybe with a fraction; NAN for anything else. */
double time_of_day_s(const char *text);

/* From one time of day to the next, which may be past midnight. */
double seconds_between(double from_s, double to_s);

/* The decimal mark that the document's numbers show, or 0 if they show none. */
char document_decimal_mark(const struct document *document);
