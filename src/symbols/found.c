/* Naming the functions that a search has found, and noting what their times leave out. */
#include <stdio.h>
#include <unistd.h>

#include "symbols/declared.h"
#include "symbols/match.h"

static bool is_overloaded(const struct match *match, const struct table *matches)
{
	const char *plain = symbol_plain(match->loaded, match->symbol);
	size_t stem = match->symbol->suffix - match->symbol->name;

	table_each(struct match, other, matches) {
		if (strcmp(symbol_plain(other->loaded, other->symbol), plain) == 0 &&
		    strncmp(other->symbol->name, match->symbol->name, stem) != 0)
			return true;
	}
	return false;
}

static const char *name_of(const struct match *match, const struct table *matches,
			   const struct query *query)
{
	struct code_symbol *symbol = match->symbol;
	struct loaded *loaded = match->loaded;
	struct name signature;

	if (!symbol)
		return loaded_label(loaded, match->address);

	const char *name = symbol_plain(loaded, symbol);
	if (match->is_undecided)
		return arena_printf(loaded->strings, "%s (%s)", name,
				    loaded_label(loaded, match->address));
	if (name != symbol->name && (strchr(query->what, '(') || is_overloaded(match, matches)))
		name = symbol_signature(loaded, symbol, &signature);
	if (symbol->is_superseded)
		return arena_printf(loaded->strings, "%s@%s", name, symbol->version);
	return arena_printf(loaded->strings, "%s%s", name, symbol->suffix);
}

static void note_relatives(FILE *note, const struct match *match)
{
	const struct code_symbol *symbol = match->symbol;
	size_t stem = symbol->suffix - symbol->name;

	array_each(other, &match->loaded->symbols) {
		if (other->address == symbol->address ||
		    (size_t)(other->suffix - other->name) != stem ||
		    strncmp(other->name, symbol->name, stem) != 0)
			continue;
		if (other->is_superseded)
			fprintf(note, "; calls of its older version @%s are not counted",
				other->version);
		else if (strstr(other->suffix, ".cold"))
			fprintf(note,
				"; the compiler split off a cold part, whose time is included");
		else if (*other->suffix)
			fprintf(note, "; calls of its clone %s are counted apart", other->suffix);
	}
}

static const char *note_on(const struct match *match)
{
	struct code_symbol *symbol = match->symbol;
	struct loaded *loaded = match->loaded;
	char text[512] = "";
	FILE *note = alloc_check(fmemopen(text, sizeof(text) - 1, "w"));

	if (match->is_undecided)
		fprintf(note,
			"; one of the implementations that the program has yet to choose from");
	else if (symbol && symbol->is_resolver)
		fprintf(note,
			"; its implementation for this processor is %s, which other "
			"functions may share",
			loaded_label(loaded, match->address));
	if (symbol && *symbol->suffix)
		fprintf(note, "; the compiler's clone of %s%s",
			strstr(symbol->suffix, ".part.") ? "the later part of " : "",
			symbol_plain(loaded, symbol));
	else if (symbol)
		note_relatives(note, match);

	unsigned copies =
		declared_inlined_copies(loaded, symbol ? symbol_plain(loaded, symbol)
						       : loaded_label(loaded, match->address));
	if (copies)
		fprintf(note, "; also inlined in %u place%s, where calls are not counted", copies,
			copies == 1 ? "" : "s");
	fclose(note);
	return arena_string(loaded->strings, text + strspn(text, "; "));
}

int search_find(struct search *search, const char *text, found_functions *found, struct error *err)
{
	struct table matches = { 0 };
	struct query query;

	query_parse(&query, text);
	match_query(search, &query, &matches);
	if (!table_count(&matches))
		return query_explain(&query, search, err);
	table_each(struct match, each, &matches) {
		*array_push(found) = (struct found_function){
			.name = name_of(each, &matches, &query),
			.module = each->loaded->mapping.path,
			.path = arena_printf(each->loaded->strings, "/proc/%d/fd/%d", getpid(),
					     each->loaded->object->fd),
			.note = note_on(each),
			.offset = loaded_offset(each->loaded, each->address),
			.address = each->address,
		};
	}
	table_free(&matches);
	return 0;
}
