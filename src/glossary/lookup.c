#include "glossary/lookup.h"

#include <ctype.h>
#include <errno.h>
#include <stdbool.h>

#include "base/near.h"

static const char *skip_punctuation(const char *text, const char *end)
{
	while (text < end && !isalnum((unsigned char)*text) && *text != '#')
		text++;
	return text;
}

static bool is_same_name(const char *name, size_t name_size, const char *typed, size_t typed_size)
{
	const char *name_end = name + name_size, *typed_end = typed + typed_size;

	for (;; name++, typed++) {
		name = skip_punctuation(name, name_end);
		typed = skip_punctuation(typed, typed_end);
		if (name == name_end || typed == typed_end)
			return name == name_end && typed == typed_end;
		if (*name == '#' && isdigit((unsigned char)*typed))
			typed += strspn(typed, "0123456789") - 1;
		else if (tolower((unsigned char)*name) != tolower((unsigned char)*typed))
			return false;
	}
}

static bool is_called(const struct term *term, const char *typed, size_t typed_size)
{
	if (is_same_name(term->name, strlen(term->name), typed, typed_size))
		return true;
	for (const char *alias = term->aliases; alias && *alias; alias += *alias == '|') {
		size_t size = strcspn(alias, "|");

		if (is_same_name(alias, size, typed, typed_size))
			return true;
		alias += size;
	}
	return false;
}

static bool find_all(explanation_list *found, const char *typed, size_t typed_size)
{
	const struct subject *subject;
	size_t before = found->count;

	for (size_t i = 0; (subject = glossary_subject(i)); i++)
		for (const struct term *term = subject->terms;
		     term < subject->terms + subject->count; term++)
			if (is_called(term, typed, typed_size))
				*array_push(found) = (struct explanation){ subject, term };
	return found->count > before;
}

/* A JSON key is a term's name with a unit after it. */
static bool find_without_unit(explanation_list *found, const char *typed)
{
	static const char *const units[] = {
		"_bytes_per_s", "_bits_per_s", "_per_s", "_pct",     "_pps",
		"_ns",		"_s",	       "_bytes", "_packets", "s"
	};
	size_t size = strlen(typed);

	for (size_t i = 0; i < LENGTH(units); i++) {
		size_t unit = strlen(units[i]);

		if (size > unit && strcmp(typed + size - unit, units[i]) == 0 &&
		    find_all(found, typed, size - unit))
			return true;
	}
	return false;
}

/* An event may have modifiers after it: "cycles:u". */
static bool find_unmodified(explanation_list *found, const char *typed)
{
	return find_all(found, typed, strcspn(typed, ":"));
}

int glossary_look_up(explanation_list *found, const char *name, struct error *err)
{
	struct near_matches near = { 0 };
	const struct subject *subject;

	if (find_all(found, name, strlen(name)) || find_without_unit(found, name) ||
	    find_unmodified(found, name))
		return 0;
	for (size_t i = 0; (subject = glossary_subject(i)); i++)
		for (const struct term *term = subject->terms;
		     term < subject->terms + subject->count; term++)
			near_consider(&near, near_distance(name, term->name), term->name);
	error_set(err, ENOENT, "there is no term called '%s'", name);
	near_suggest(&near, err);
	error_remedy(err, "'whystall explain' lists them all");
	return -ENOENT;
}
