#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <sys/param.h>

#include "symbols/declared.h"
#include "symbols/query.h"

#define NEAR_MATCHES 5
#define LONGEST_COMPARED 96
#define SHORTEST_FRAGMENT 3
#define FAR 1000

struct near_matches {
	struct {
		unsigned distance;
		const char *name;
	} best[NEAR_MATCHES];
	size_t count;
};

/* Levenshtein's, in either case. */
static unsigned edit_distance(const char *typed, const char *name)
{
	size_t length = strlen(typed);
	unsigned row[LONGEST_COMPARED + 1];

	if (length > LONGEST_COMPARED || strlen(name) > 2 * length)
		return FAR;
	for (size_t i = 0; i <= length; i++)
		row[i] = i;
	for (; *name; name++) {
		unsigned diagonal = row[0]++;

		for (size_t i = 1; i <= length; i++) {
			unsigned replaced = diagonal + (tolower((unsigned char)typed[i - 1]) !=
							tolower((unsigned char)*name));

			diagonal = row[i];
			row[i] = MIN(replaced, MIN(row[i], row[i - 1]) + 1);
		}
	}
	return row[length];
}

/* Slips of the hand rank first, and then names that hold the typed one, the shortest first. */
static unsigned distance(const char *typed, const char *name)
{
	const char *scope = strrchr(name, ':');
	size_t length = strlen(typed);
	unsigned allowed = 1 + length / 4;
	unsigned edits =
		MIN(edit_distance(typed, name), edit_distance(typed, scope ? scope + 1 : name));

	if (edits <= allowed)
		return edits;
	if (length >= SHORTEST_FRAGMENT && strcasestr(name, typed))
		return allowed + strlen(name) - length;
	return FAR;
}

static void consider(struct near_matches *near, unsigned how_far, const char *name)
{
	size_t place = 0;

	for (size_t i = 0; i < near->count; i++) {
		if (strcmp(near->best[i].name, name) == 0)
			return;
		place += near->best[i].distance <= how_far;
	}
	if (place == NEAR_MATCHES)
		return;
	near->count = MIN(near->count + 1, NEAR_MATCHES);
	memmove(&near->best[place + 1], &near->best[place],
		(near->count - 1 - place) * sizeof(near->best[0]));
	near->best[place].distance = how_far;
	near->best[place].name = name;
}

static void add_near_matches(struct near_matches *near, const char *typed, struct loaded *loaded,
			     bool with_parameters)
{
	struct name signature;

	array_each(symbol, &loaded->symbols) {
		const char *name = symbol_plain(loaded, symbol);
		unsigned how_far = distance(typed, name);

		if (how_far >= FAR)
			continue;
		if (with_parameters)
			name = arena_string(loaded->strings,
					    symbol_signature(loaded, symbol, &signature));
		consider(near, how_far, name);
	}
}

static void suggest(const struct near_matches *near, struct error *err)
{
	char list[sizeof(err->message)] = "";

	for (size_t i = 0, length = 0; i < near->count; i++, length = strlen(list))
		snprintf(list + length, sizeof(list) - length, "%s%s", i ? ", " : "",
			 near->best[i].name);
	if (near->count)
		error_set(err, ENOENT, "%s; near matches: %s", err->message, list);
}

/* The name may be of some library's internals, and meant for something else altogether. */
static int explain_inlined(const char *name, struct loaded *loaded, const struct near_matches *near,
			   struct error *err)
{
	unsigned copies = declared_inlined_copies(loaded, name);

	error_set(err, ENOENT, "%s exists only inlined, in %u place%s in %s", name, copies,
		  copies == 1 ? "" : "s", loaded->name);
	suggest(near, err);
	error_remedy(err, "time a function that calls it, mark it __attribute__((noinline)), "
			  "or time it as a region with whystall.h");
	return -ENOENT;
}

int query_explain(const struct query *query, struct search *search, struct error *err)
{
	const struct loaded *program = search_program(search);
	struct near_matches near = { 0 };
	struct loaded *inlined_in = NULL;
	bool has_module = false;
	struct name typed;

	snprintf(typed.text, sizeof(typed.text), "%.*s", (int)strcspn(query->what, "(@*?"),
		 query->what);
	for (struct loaded *loaded = NULL; (loaded = search_next_module(search, loaded));) {
		if (!query_allows_module(query, loaded))
			continue;
		has_module = true;
		if (query->kind != QUERY_NAME)
			return error_set(err, ENOENT, "no function is at %s%s%s", query->what,
					 query->module.text[0] ? " in " : "", query->module.text);
		if (!inlined_in && declared_inlined_copies(loaded, query->what))
			inlined_in = loaded;
		add_near_matches(&near, typed.text, loaded, strchr(query->what, '('));
	}
	if (!has_module)
		return error_set(err, ENOENT, "the program has loaded no module named %s",
				 query->module.text);
	if (inlined_in)
		return explain_inlined(query->what, inlined_in, &near, err);
	error_set(err, ENOENT, "no function is named %s", query->what);
	suggest(&near, err);
	GElf_Shdr header;
	if (program && !program->debug &&
	    !object_section_of_type(program->object, SHT_SYMTAB, &header))
		error_remedy(err,
			     "%s is stripped: install its debug symbols, or give the "
			     "module+0xoffset that a profile shows",
			     program->name);
	else
		error_remedy(err, "check the name; without debug information (-g), "
				  "an inlined function leaves no trace");
	return -ENOENT;
}
