#include "hardware/metrics/spelling.h"

#include <ctype.h>
#include <inttypes.h>

/* Terms that are small numbers. Intel's files write some as a letter and the number: c4. */
static const struct small_term {
	const char *key;
	char letter;
} small_terms[] = {
	{ "cmask", 'c' }, { "edge", 'e' }, { "inv", 'i' },
	{ "any", 0 },	  { "thresh", 0 }, { "ldlat", 0 },
};

static const struct small_term *small_term(const char *key)
{
	for (size_t i = 0; i < LENGTH(small_terms); i++)
		if (strcmp(key, small_terms[i].key) == 0)
			return &small_terms[i];
	return NULL;
}

char *spelling_lower(struct arena *arena, const char *text)
{
	char *copy = arena_string(arena, text);

	for (char *at = copy; *at; at++)
		*at = tolower((unsigned char)*at);
	return copy;
}

bool spelling_set(struct spelling *spelling, const char *key, uint64_t value)
{
	size_t at = 0;

	while (at < spelling->term_count && strcmp(spelling->terms[at].key, key) < 0)
		at++;
	if (at == spelling->term_count || strcmp(spelling->terms[at].key, key) != 0) {
		if (spelling->term_count == SPELLING_MAX_TERMS)
			return false;
		memmove(&spelling->terms[at + 1], &spelling->terms[at],
			(spelling->term_count++ - at) * sizeof(struct term));
	}
	spelling->terms[at] = (struct term){ key, value };
	return true;
}

static bool set_from_text(struct spelling *spelling, const char *key, const char *text)
{
	char *end;
	uint64_t value = strtoull(text, &end, 0);

	return isdigit((unsigned char)*text) && !*end && spelling_set(spelling, key, value);
}

static bool parse_assignment(struct spelling *spelling, const char *key, const char *value)
{
	/* These do not change what is counted. */
	if (strcmp(key, "name") == 0 || strcmp(key, "period") == 0 || strcmp(key, "metric-id") == 0)
		return true;
	return set_from_text(spelling, strcmp(key, "ocr_msr_val") == 0 ? "offcore_rsp" : key,
			     value);
}

static bool parse_modifier(struct spelling *spelling, const char *word)
{
	if (strcmp(word, "u") == 0 || strcmp(word, "user") == 0)
		return spelling->user_only = true;
	if (strcmp(word, "k") == 0 || strcmp(word, "sup") == 0)
		return spelling->kernel_only = true;
	if (strcmp(word, "perf_metrics") == 0)
		return true;
	if (small_term(word))
		return spelling_set(spelling, word, 1);
	for (size_t i = 0; i < LENGTH(small_terms); i++)
		if (word[0] == small_terms[i].letter)
			return set_from_text(spelling, small_terms[i].key, word + 1);
	return word[0] == 'u' && set_from_text(spelling, "umask", word + 1);
}

static bool parse_items(struct spelling *spelling, char *items, bool may_name)
{
	char *rest;

	for (char *item = strtok_r(items, ",:", &rest); item; item = strtok_r(NULL, ",:", &rest)) {
		char *value = item;

		strsep(&value, "=");
		if (!value && may_name && !small_term(item))
			spelling->base = item;
		else if (value ? !parse_assignment(spelling, item, value)
			       : !parse_modifier(spelling, item))
			return false;
		may_name = false;
	}
	return true;
}

bool spelling_parse(struct spelling *spelling, struct arena *arena, const char *text)
{
	char *rest = arena_string(arena, text);
	char *head = strsep(&rest, "/@");

	*spelling = (struct spelling){};
	if (!rest)
		return parse_items(spelling, head, true);

	char *inside = strsep(&rest, "/@");

	if (!rest || !parse_items(spelling, inside, true) || !parse_items(spelling, rest, false))
		return false;
	/* In NAME/thresh=1/ what comes first is the event. Only events have dots. */
	if (!spelling->base && strchr(head, '.'))
		spelling->base = head;
	else
		spelling->pmu = head;
	return true;
}

const char *spelling_terms(const struct spelling *spelling, struct arena *arena,
			   const char *separator)
{
	const char *text = "";

	for (size_t i = 0; i < spelling->term_count; i++) {
		const struct term *term = &spelling->terms[i];

		text = arena_printf(arena,
				    small_term(term->key) ? "%s%s%s=%" PRIu64 : "%s%s%s=0x%" PRIx64,
				    text, i ? separator : "", term->key, term->value);
	}
	return text;
}
