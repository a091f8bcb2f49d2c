#include <errno.h>
#include <stdio.h>

#include "base/near.h"
#include "symbols/declared.h"
#include "symbols/query.h"

static void add_near_matches(struct near_matches *near, const char *typed, struct loaded *loaded,
			     bool with_parameters)
{
	struct name signature;

	array_each(symbol, &loaded->symbols) {
		const char *name = symbol_plain(loaded, symbol);
		unsigned how_far = near_distance(typed, name);

		if (how_far >= NEAR_TOO_FAR)
			continue;
		if (with_parameters)
			name = arena_string(loaded->strings,
					    symbol_signature(loaded, symbol, &signature));
		near_consider(near, how_far, name);
	}
}

/* The name may be of some library's internals, and meant for something else altogether. */
static int explain_inlined(const char *name, struct loaded *loaded, const struct near_matches *near,
			   struct error *err)
{
	unsigned copies = declared_inlined_copies(loaded, name);

	error_set(err, ENOENT, "%s exists only inlined, in %u place%s in %s", name, copies,
		  copies == 1 ? "" : "s", loaded->name);
	near_suggest(near, err);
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
	near_suggest(&near, err);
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
