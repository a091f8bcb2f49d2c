#include "analyze/sampled/lookup.h"

#include <errno.h>

#include "base/near.h"

#define CANDIDATES_LISTED 5

typedef ARRAY(const struct function *) function_list;

static bool is_whole_name(const char *name, const char *typed)
{
	return strcmp(name, typed) == 0;
}

static bool is_short_name(const char *name, const char *typed)
{
	size_t length = strlen(typed);
	int template_depth = 0;

	for (const char *at = name; *at; at++) {
		bool starts = at == name || (!template_depth && (at[-1] == ':' || at[-1] == ' '));

		if (starts && strncmp(at, typed, length) == 0 && strchr("<(.[ ", at[length]))
			return true;
		template_depth += (*at == '<') - (*at == '>');
	}
	return false;
}

/* What follows the prefix and a single colon, or NULL. */
static const char *after_module(const char *typed, const char *module)
{
	size_t length = strlen(module);

	if (strncmp(typed, module, length) != 0 || typed[length] != ':' || typed[length + 1] == ':')
		return NULL;
	return typed + length + 1;
}

static void find(function_list *found, const struct profile *profile, const char *typed,
		 bool (*matches)(const char *name, const char *typed))
{
	array_each(entry, &profile->functions) {
		const struct function *function = *entry;
		const char *name = after_module(typed, function->module)
					   ?: after_module(typed, function->path) ?: typed;

		if (*name && matches(function->name, name))
			*array_push(found) = function;
	}
}

static int explain_absence(const struct profile *profile, const char *typed, struct error *err)
{
	struct near_matches near = { 0 };

	if (!profile->functions.count) {
		error_set(err, ENODATA, "there are no samples to annotate");
		error_remedy(err, "'whystall report' says what was measured");
		return -ENODATA;
	}
	array_each(function, &profile->functions)
		near_consider(&near, near_distance(typed, (*function)->name), (*function)->name);
	error_set(err, ENOENT, "no function called '%s' has samples", typed);
	near_suggest(&near, err);
	error_remedy(err, "'whystall report' lists the functions; the hottest is %s",
		     profile->functions.items[0]->name);
	return -ENOENT;
}

static int explain_ambiguity(const function_list *found, const char *typed, struct error *err)
{
	const struct function *first = found->items[0], *second = found->items[1];
	bool needs_path = strcmp(first->module, second->module) == 0 &&
			  strcmp(first->path, second->path) != 0;

	error_set(err, EINVAL, "'%s' could be %zu functions", typed, found->count);
	for (size_t i = 0; i < found->count && i < CANDIDATES_LISTED; i++) {
		const struct function *function = found->items[i];

		error_set(err, EINVAL, "%s%s %s:%s", err->message, i ? "," : ":",
			  needs_path ? function->path : function->module, function->name);
	}
	error_remedy(err, "give one of these in full");
	return -EINVAL;
}

int function_look_up(const struct function **out, const struct profile *profile, const char *name,
		     struct error *err)
{
	function_list found = { 0 };
	int result = 0;

	find(&found, profile, name, is_whole_name);
	if (!found.count)
		find(&found, profile, name, is_short_name);
	if (found.count == 1)
		*out = found.items[0];
	else if (found.count)
		result = explain_ambiguity(&found, name, err);
	else
		result = explain_absence(profile, name, err);
	array_free(&found);
	return result;
}
