#include "import/fields.h"

#include <csv.h>
#include <ctype.h>
#include <math.h>
#include <time.h>

#define AROUND_NUMBERS BLANKS ";|(%)\""
#define TYPOGRAPHIC_APOSTROPHE "\xe2\x80\x99"
#define MAX_NUMBER_BYTES 64
#define SECONDS_A_DAY 86400

struct cutting {
	struct arena *arena;
	struct fields fields;
};

static size_t count_of(const char *text, char character)
{
	size_t count = 0;

	for (; *text; text++)
		count += *text == character;
	return count;
}

static struct cutting begin_cutting(struct arena *arena, size_t most)
{
	return (struct cutting){ arena, { arena_alloc(arena, most * sizeof(char *)), 0 } };
}

static void add_field(void *field, size_t size, void *context)
{
	struct cutting *cutting = context;
	const char *text = field;

	/* A spreadsheet puts a tool's padding inside the quotes. */
	for (; size && *text == ' '; size--)
		text++;

	char *copy = arena_alloc(cutting->arena, size + 1);

	cutting->fields.items[cutting->fields.count++] = size ? memcpy(copy, text, size) : copy;
}

struct fields fields_of_words(struct arena *arena, const char *text)
{
	size_t count = 0;

	for (const char *at = text; *at; at++)
		count += !strchr(BLANKS, *at) && (at == text || strchr(BLANKS, at[-1]));

	struct cutting cutting = begin_cutting(arena, count + 1);
	while (*(text += strspn(text, BLANKS))) {
		size_t size = strcspn(text, BLANKS);

		add_field((void *)text, size, &cutting);
		text += size;
	}
	return cutting.fields;
}

static int is_space(unsigned char character)
{
	return character == ' ';
}

struct fields fields_of_row(struct arena *arena, const char *text, char separator)
{
	struct cutting cutting = begin_cutting(arena, count_of(text, separator) + 1);
	struct csv_parser parser;

	csv_init(&parser, 0);
	csv_set_delim(&parser, separator);
	csv_set_space_func(&parser, is_space);
	csv_parse(&parser, text, strlen(text), add_field, NULL, &cutting);
	csv_fini(&parser, add_field, NULL, &cutting);
	csv_free(&parser);
	return cutting.fields;
}

char fields_separator(const char *text)
{
	char best = 0;

	/* The comma is last and needs more, since it may also be a decimal mark. */
	for (const char *separator = "\t;|,"; *separator; separator++)
		if (count_of(text, *separator) >
		    (best ? count_of(text, best) : 0) * (*separator == ',' ? 2 : 1))
			best = *separator;
	return best;
}

static size_t group_mark_bytes(const char *text, char decimal_mark)
{
	if (strncmp(text, TYPOGRAPHIC_APOSTROPHE, strlen(TYPOGRAPHIC_APOSTROPHE)) == 0)
		return strlen(TYPOGRAPHIC_APOSTROPHE);
	return *text && *text != decimal_mark && strchr(",. '", *text);
}

/*
 * Copies the digits before any fraction, and returns where they end or NULL. The last group has
 * three digits; earlier ones may have two, as in India.
 */
static const char *take_digits(const char *text, char decimal_mark, char **out)
{
	size_t digits = strspn(text, DIGITS);
	const char *first_mark = text + digits;
	size_t mark_bytes = group_mark_bytes(first_mark, decimal_mark);

	if (!digits || (mark_bytes && (digits > 3 || *text == '0')))
		return NULL;
	*out = mempcpy(*out, text, digits);
	for (text = first_mark; mark_bytes && strncmp(text, first_mark, mark_bytes) == 0;) {
		text += mark_bytes;
		digits = strspn(text, DIGITS);
		if (digits != 3 && (digits != 2 || strncmp(text + 2, first_mark, mark_bytes) != 0))
			return NULL;
		*out = mempcpy(*out, text, digits);
		text += digits;
	}
	return text;
}

bool number_whole(const char *text, double *value)
{
	char plain[MAX_NUMBER_BYTES] = "", *out = plain;
	const char *end = strlen(text) < sizeof(plain) ? take_digits(text, 0, &out) : NULL;

	if (!end || *end)
		return false;
	*value = strtod(plain, NULL);
	return true;
}

static bool read_with_mark(const char *text, char decimal_mark, double *value)
{
	char plain[MAX_NUMBER_BYTES] = "", *out = plain, *rest;

	if (strlen(text) >= sizeof(plain))
		return false;
	if (*text == '-' || *text == '+')
		*out++ = *text++;
	text = take_digits(text, decimal_mark, &out);
	if (!text || (*text && *text != decimal_mark && toupper(*text) != 'E'))
		return false;
	memcpy(out, text, strlen(text) + 1);
	if (*out == decimal_mark)
		*out = '.';

	double number = strtod(plain, &rest);
	if (*rest || !isfinite(number) || !isdigit(rest[-1]))
		return false;
	*value = number;
	return true;
}

bool number_real(const char *text, char decimal_mark, double *value)
{
	double with_comma;

	if (decimal_mark)
		return read_with_mark(text, decimal_mark, value);
	if (!read_with_mark(text, ',', &with_comma))
		return read_with_mark(text, '.', value);
	if (read_with_mark(text, '.', value))
		return *value == with_comma;
	*value = with_comma;
	return true;
}

bool number_printed(const char *text, double *value)
{
	return read_with_mark(text, strchr(text, ',') ? ',' : '.', value);
}

double fraction_at(const char *text)
{
	double fraction = 0, place = 1;

	if (*text == '.' || *text == ',')
		while (isdigit((unsigned char)*++text))
			fraction += (*text - '0') * (place /= 10);
	return fraction;
}

double time_of_day_s(const char *text)
{
	struct tm time = { 0 };
	const char *rest = strptime(text, "%H:%M:%S", &time);

	return rest ? (time.tm_hour * 60 + time.tm_min) * 60 + time.tm_sec + fraction_at(rest)
		    : NAN;
}

double seconds_between(double from_s, double to_s)
{
	return fmod(to_s - from_s + SECONDS_A_DAY, SECONDS_A_DAY);
}

char document_decimal_mark(const struct document *document)
{
	size_t points = 0, commas = 0;

	array_each(line, &document->lines) {
		for (const char *at = line->text;
		     !line->command && *(at += strspn(at, AROUND_NUMBERS));) {
			char word[MAX_NUMBER_BYTES] = "";
			size_t size = strcspn(at, AROUND_NUMBERS);
			double value;

			if (size < sizeof(word) && isdigit(*at)) {
				memcpy(word, at, size);

				bool point = read_with_mark(word, '.', &value);
				bool comma = read_with_mark(word, ',', &value);
				points += point && !comma;
				commas += comma && !point;
			}
			at += size;
		}
	}
	/* Times and versions have a point in every locale, so a few of those prove nothing. */
	if (commas * 4 > points)
		return ',';
	return points ? '.' : 0;
}
