#include "import/napi/mpstat_line.h"

#include <ctype.h>
#include <math.h>

#define MAX_STAMP_WORDS 4 /* Korean has a word each for the half of the day, h, m and s */
#define LEAST_SHARES 3
#define SHARES_SLACK_PCT 2

bool mpstat_number(const char *text, double *value)
{
	return number_printed(text, value) && *value >= 0;
}

bool mpstat_adds_up(const struct mpstat_line *row)
{
	double sum = 0;
	double share;

	for (size_t i = 0; i < row->columns.count; i++)
		sum += mpstat_number(row->columns.items[i], &share) ? share : 0;
	return row->columns.count >= LEAST_SHARES && fabs(sum - 100) <= SHARES_SLACK_PCT;
}

/* From -U. */
static bool is_epoch(const char *word)
{
	return strspn(word, DIGITS) == EPOCH_DIGITS && !word[EPOCH_DIGITS];
}

/* Locales put all sorts of things around and between the hours, the minutes and the seconds. */
static long read_clock(struct fields stamp)
{
	long clock_s = 0;
	int parts = 0;

	if (stamp.count == 1 && is_epoch(stamp.items[0]))
		return strtol(stamp.items[0], NULL, 10) % (long)MPSTAT_HALF_DAY_S;
	for (size_t i = 0; i < stamp.count; i++) {
		for (const char *at = stamp.items[i]; *(at += strcspn(at, DIGITS)); parts++) {
			size_t digits = strspn(at, DIGITS);

			if (digits > 2 || parts == 3)
				return MPSTAT_NO_CLOCK;
			clock_s = clock_s * 60 + strtol(at, NULL, 10);
			at += digits;
		}
	}
	return parts == 3 ? clock_s % MPSTAT_HALF_DAY_S : MPSTAT_NO_CLOCK;
}

static bool is_column_name(const char *word)
{
	size_t length = strlen(word);

	return *word == '%' || strcmp(word, "CORE") == 0 ||
	       (length > 2 && strcmp(word + length - 2, "/s") == 0);
}

/* The last word may have been cut anywhere. With -T, a socket or node that is not known is -1. */
static bool are_numbers(struct fields words, const struct line *line)
{
	double value;

	for (size_t i = 0; i + line->may_be_cut < words.count; i++)
		if (!mpstat_number(words.items[i], &value) && strcmp(words.items[i], "-1") != 0)
			return false;
	return words.count && isdigit((unsigned char)*words.items[0]);
}

static enum mpstat_kind kind_of(const char *word, struct fields rest, const struct line *line)
{
	if (strcmp(word, "CPU") == 0 && is_column_name(field_at(rest, 0)))
		return MPSTAT_HEADER;
	if (strcmp(word, "NODE") == 0 && is_column_name(field_at(rest, 0)))
		return MPSTAT_NODE_HEADER;
	if (is_epoch(word) || !are_numbers(rest, line))
		return MPSTAT_OTHER;
	if (!word[strspn(word, DIGITS)])
		return MPSTAT_CPU_ROW;
	/* Old versions translate this word. */
	return strncmp(word, "all", 3) == 0 || strcmp(word, "tous") == 0 ? MPSTAT_ALL_ROW
									 : MPSTAT_OTHER;
}

struct mpstat_line mpstat_line_read(struct document *document, const struct line *line)
{
	struct fields words = fields_of_words(&document->memory, line->text);

	for (size_t i = 0; i <= MAX_STAMP_WORDS && i < words.count && !line->command; i++) {
		struct fields stamp = { words.items, i };
		struct fields rest = { words.items + i + 1, words.count - i - 1 };
		enum mpstat_kind kind = kind_of(words.items[i], rest, line);

		if (kind != MPSTAT_OTHER)
			return (struct mpstat_line){
				.line = line,
				.kind = kind,
				.stamp = stamp,
				.clock_s = read_clock(stamp),
				.cpu = strtoull(words.items[i], NULL, 10),
				.columns = rest,
			};
	}
	return (struct mpstat_line){ .line = line };
}
