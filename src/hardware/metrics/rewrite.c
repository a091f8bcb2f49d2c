#include <ctype.h>
#include <errno.h>
#include <strings.h>

#include "hardware/metrics/expression.h"
#include "hardware/metrics/translate.h"

#define CPU_TEST "strcmp_cpuid_str("
#define FIRST_UNIT "[0]"

static const char *const keywords[] = { "if",		"else",	   "min",
					"max",		"d_ratio", "has_event",
					"source_count", "nan",	   "duration_time" };

static bool is_in_word(char letter)
{
	return isalnum((unsigned char)letter) || (letter && strchr("_.@#", letter));
}

/* Spaces are kept only between words, since a formula has to fit in a recording. */
static int put_token(struct rewriter *rewriter, const char *token, size_t length)
{
	size_t used = rewriter->text.count;

	if (used + length >= EXPRESSION_MAX_BYTES)
		return error_set(
			rewriter->err, E2BIG,
			"written out in full, the formula is longer than %d bytes; simplify it",
			EXPRESSION_MAX_BYTES);
	if (used && is_in_word(rewriter->text.items[used - 1]) && is_in_word(*token))
		*array_push(&rewriter->text) = ' ';
	memcpy(array_extend(&rewriter->text, length), token, length);
	return 0;
}

int rewriter_put(struct rewriter *rewriter, const char *text)
{
	return put_token(rewriter, text, strlen(text));
}

int rewriter_put_name(struct rewriter *rewriter, const char *name)
{
	char *escaped = alloc_zeroed(2 * strlen(name) + 1, 1);
	char *to = escaped;

	for (const char *from = name; *from; from++) {
		if (!isalpha((unsigned char)*from) &&
		    (from == name || !strchr("0123456789_.:/", *from)))
			*to++ = '\\';
		*to++ = *from == '/' ? '@' : *from;
	}

	int rc = rewriter_put(rewriter, escaped);

	free(escaped);
	return rc;
}

int rewriter_put_event(struct rewriter *rewriter, const char *spelling)
{
	return rewriter_put_name(rewriter, catalog_event_name(rewriter->catalog, spelling));
}

static bool is_keyword(const char *name)
{
	for (size_t i = 0; i < LENGTH(keywords); i++)
		if (strcasecmp(name, keywords[i]) == 0)
			return true;
	return *name == '#';
}

/* The CPU is known by now, so the answer takes the question's place. */
static int put_cpu_test(struct rewriter *rewriter, const char **at)
{
	struct catalog *catalog = rewriter->catalog;
	const char *pattern = *at + strlen(CPU_TEST);
	size_t length = strcspn(pattern, ")");

	if (!pattern[length])
		return error_set(rewriter->err, EINVAL, "expected ')' after " CPU_TEST);
	*at = pattern + length + 1;
	if (!catalog->cpu_id)
		return rewriter_put(rewriter, "nan");

	char *plain = expression_unescape(pattern, length);
	bool matches = cpu_id_matches(catalog->cpu_id, plain);

	free(plain);
	return rewriter_put(rewriter, matches ? "1" : "0");
}

static int put_name(struct rewriter *rewriter, const char **at, size_t length)
{
	char *name = expression_unescape(*at, length);
	bool indexed = strncmp(*at + length, FIRST_UNIT, strlen(FIRST_UNIT)) == 0;
	int rc = is_keyword(name) ? rewriter_put(rewriter, name)
				  : rewriter->replace(rewriter, name, indexed);

	*at += length + (indexed ? strlen(FIRST_UNIT) : 0);
	free(name);
	return rc;
}

int rewriter_put_formula(struct rewriter *rewriter, const char *formula)
{
	int rc = catalog_count_formula(rewriter->catalog, formula, rewriter->err);

	while (rc == 0 && *(formula += strspn(formula, " \t\n\r\f\v"))) {
		size_t name = expression_name_length(formula);
		size_t other = expression_number_length(formula) ?: 1;

		if (strncmp(formula, CPU_TEST, strlen(CPU_TEST)) == 0) {
			rc = put_cpu_test(rewriter, &formula);
		} else if (name) {
			rc = put_name(rewriter, &formula, name);
		} else {
			rc = put_token(rewriter, formula, other);
			formula += other;
		}
	}
	return rc;
}

const char *rewrite(struct rewriter *rewriter, const char *formula)
{
	const char *whole = NULL;

	if (rewriter_put_formula(rewriter, formula) == 0) {
		*array_push(&rewriter->text) = '\0';
		whole = arena_string(&rewriter->catalog->arena, rewriter->text.items);
	}
	array_free(&rewriter->text);
	return whole;
}

int add_rewritten(struct catalog *catalog, const struct metric *metric, struct error *err)
{
	if (!metric->formula || !metric->threshold)
		return error_set(err, EINVAL, "metric '%.128s': %s", metric->name, err->message);
	return catalog_add_metric(catalog, metric, err);
}
