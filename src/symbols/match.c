#include "symbols/match.h"

#include "symbols/imports.h"

/* Of several aliases, the one that people call. A match by address has no symbol. */
static bool is_better_name(const struct match *match, const struct match *kept)
{
	if (!match->symbol || !kept->symbol)
		return match->symbol;
	if (match->symbol->is_exported != kept->symbol->is_exported)
		return match->symbol->is_exported;
	return strlen(match->symbol->name) < strlen(kept->symbol->name);
}

static void add_match(struct table *matches, struct match match)
{
	struct match *kept =
		table_get(matches, &match.address, sizeof(match.address), sizeof(match));

	if (!kept->loaded || is_better_name(&match, kept))
		*kept = match;
}

static void match_symbol(struct search *search, struct table *matches, struct loaded *loaded,
			 struct code_symbol *symbol)
{
	uint64_t choices[IMPORTS_MAX_CHOICES];
	uint64_t address =
		symbol->is_resolver ? imports_chosen(search, loaded, symbol) : symbol->address;

	if (address) {
		add_match(matches, (struct match){ address, loaded, symbol, false });
		return;
	}
	for (size_t i = imports_choices(loaded, symbol, choices); i-- > 0;)
		add_match(matches, (struct match){ choices[i], loaded, symbol, true });
}

static void match_names(struct search *search, const struct query *query, enum matching matching,
			struct table *matches)
{
	/* The loader has private copies of malloc and the like, which nobody means. */
	const struct loaded *hidden = query->module.text[0] ? NULL : search_loader(search);
	/* Some library has a method for any one word. */
	bool in_program_only =
		matching == MATCH_ENDING && !query->module.text[0] && !strstr(query->what, "::");

	for (struct loaded *loaded = NULL; (loaded = search_next_module(search, loaded));) {
		if (!query_allows_module(query, loaded) ||
		    (in_program_only && loaded != search_program(search)))
			continue;
		array_each(symbol, &loaded->symbols) {
			if ((symbol->is_exported || loaded != hidden) &&
			    query_matches(query, matching, loaded, symbol))
				match_symbol(search, matches, loaded, symbol);
		}
	}
}

static bool match_address(struct table *matches, struct loaded *loaded, uint64_t address)
{
	if (!loaded || address < loaded->text.start || address >= loaded->text.end)
		return false;

	struct bound function = loaded_function(loaded, address);
	if (function.start == function.end)
		return false;
	add_match(matches, (struct match){ .address = function.start, .loaded = loaded });
	return true;
}

static void match_number(struct search *search, const struct query *query, struct table *matches)
{
	uint64_t number = query->number;
	struct loaded *loaded = NULL;

	if (query->module.text[0]) {
		do
			loaded = search_next_module(search, loaded);
		while (loaded && !query_allows_module(query, loaded));
	} else if (!match_address(matches, search_module_at(search, number), number)) {
		loaded = search_program(search);
	}
	if (loaded)
		match_address(matches, loaded,
			      query->kind == QUERY_OFFSET ? loaded_address(loaded, number)
							  : number + loaded->bias);
}

/* What a library keeps to itself, as libc does an insert(), must not hide the program's methods. */
static bool is_settled(struct search *search, const struct table *matches, enum matching next)
{
	table_each(struct match, match, matches)
		if (next != MATCH_ENDING || match->symbol->is_exported ||
		    match->loaded == search_program(search))
			return true;
	return false;
}

void match_query(struct search *search, const struct query *query, struct table *matches)
{
	if (query->kind != QUERY_NAME) {
		match_number(search, query, matches);
		return;
	}
	for (enum matching matching = 0; matching < MATCHINGS; matching++)
		if (!is_settled(search, matches, matching))
			match_names(search, query, matching, matches);
}

bool search_has(struct search *search, const char *text)
{
	struct table matches = { 0 };
	struct query query;

	query_parse(&query, text);
	match_query(search, &query, &matches);
	bool found = table_count(&matches) > 0;
	table_free(&matches);
	return found;
}
