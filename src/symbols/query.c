#include "symbols/query.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdio.h>

static bool parse_hexadecimal(const char *text, uint64_t *number)
{
	char *end;

	if (strncmp(text, "0x", 2) != 0 || !isxdigit((unsigned char)text[2]))
		return false;
	*number = strtoull(text, &end, 16);
	return !*end;
}

/* A lone colon, unlike those of net::parse and name[abi:cxx11]. */
static const char *find_qualifier_end(const char *text)
{
	const char *colon = text + strcspn(text, ":[(<");

	return colon > text && colon[0] == ':' && colon[1] != ':' ? colon : NULL;
}

void query_parse(struct query *query, const char *text)
{
	const char *plus = strrchr(text, '+');
	const char *end = find_qualifier_end(text);

	*query = (struct query){ .what = text };
	if (plus && plus > text && parse_hexadecimal(plus + 1, &query->number)) {
		query->kind = QUERY_OFFSET;
		end = plus;
	}
	if (end) {
		snprintf(query->module.text, sizeof(query->module.text), "%.*s", (int)(end - text),
			 text);
		query->what = end + 1;
	}
	if (query->kind == QUERY_NAME && parse_hexadecimal(query->what, &query->number))
		query->kind = QUERY_ADDRESS;
}

/* "libc" is libc.so.6, and not libcrypto.so.3. */
bool query_allows_module(const struct query *query, const struct loaded *loaded)
{
	const char *wanted = query->module.text;
	size_t length = strlen(wanted);

	return !length || strcmp(wanted, loaded->mapping.path) == 0 ||
	       (strncmp(wanted, loaded->name, length) == 0 &&
		(wanted[length - 1] == '.' || strchr(".- ", loaded->name[length])));
}

/* Past a template's arguments or an ABI tag that starts here. */
static const char *skip_brackets(const char *text)
{
	int depth = 0;

	do {
		depth += (*text == '<' || *text == '[') - (*text == '>' || *text == ']');
	} while (*text && *++text && depth > 0);
	return text;
}

/* The user may leave out spaces, a template's arguments and ABI tags. */
static bool is_spelling_of(const char *typed, const char *name)
{
	for (const char *start = name;;) {
		typed += strspn(typed, " ");
		name += strspn(name, " ");
		if (*typed == *name && !*name)
			return true;
		if (*typed == *name) {
			typed++;
			name++;
		} else if ((*name == '<' && !memmem(start, name - start, "operator", 8)) ||
			   strncmp(name, "[abi:", 5) == 0) {
			name = skip_brackets(name);
		} else {
			return false;
		}
	}
}

/* Rust's <Type>::method and <Type as Trait>::method are called as Type::method. */
static const char *as_called(const char *name, struct name *out)
{
	if (*name != '<')
		return name;

	const char *method = skip_brackets(name), *end = name + 1;

	while (end < method - 1 && strncmp(end, " as ", 4) != 0)
		end = *end == '<' ? skip_brackets(end) : end + 1;
	snprintf(out->text, sizeof(out->text), "%.*s%s", (int)(end - name - 1), name + 1, method);
	return out->text;
}

/* The user may also leave out the outer scopes, as in gdb. */
static bool is_ending_of(const char *typed, const char *name)
{
	struct name called;

	name = as_called(name, &called);
	while (!is_spelling_of(typed, name)) {
		for (; strncmp(name, "::", 2) != 0;
		     name = *name == '<' ? skip_brackets(name) : name + 1)
			if (!*name)
				return false;
		name += 2;
	}
	return true;
}

static bool matches_version(const char *what, const char *at, const struct code_symbol *symbol)
{
	size_t length = at - what;

	return strncmp(what, symbol->name, length) == 0 && !symbol->name[length] &&
	       strcmp(at + strspn(at, "@"), symbol->version) == 0;
}

static bool matches_name(const char *what, const struct loaded *loaded, struct code_symbol *symbol,
			 bool (*fits)(const char *typed, const char *name))
{
	size_t stem = symbol->suffix - symbol->name;
	struct name signature;

	if ((strncmp(what, symbol->name, stem) == 0 && !what[stem]) ||
	    fits(what, symbol_plain(loaded, symbol)))
		return true;
	return strchr(what, '(') && symbol->plain != symbol->name &&
	       fits(what, symbol_signature(loaded, symbol, &signature));
}

bool query_matches(const struct query *query, enum matching matching, const struct loaded *loaded,
		   struct code_symbol *symbol)
{
	const char *what = query->what;
	const char *at = strchr(what, '@');

	if (at)
		return matches_version(what, at, symbol);
	if (symbol->is_superseded != (matching == MATCH_OLD_VERSION))
		return false;
	if (strcmp(what, symbol->name) == 0)
		return true;
	/* A cold part is entered by a jump from its function, and is timed with it. */
	if (strstr(symbol->suffix, ".cold"))
		return false;
	if (matching != MATCH_PATTERN)
		return matches_name(what, loaded, symbol,
				    matching == MATCH_ENDING ? is_ending_of : is_spelling_of);
	return strpbrk(what, "*?[") && (fnmatch(what, symbol_plain(loaded, symbol), 0) == 0 ||
					(what[0] == '_' && fnmatch(what, symbol->name, 0) == 0));
}
