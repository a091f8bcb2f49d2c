/* A query as search.h describes it, and the names that answer to it. For use within the layer. */
#pragma once

#include "symbols/loaded.h"

struct query {
	struct name module; /* empty for any */
	const char *what;
	enum {
		QUERY_NAME,
		QUERY_ADDRESS,
		QUERY_OFFSET
	} kind;
	uint64_t number;
};

/* The query keeps a pointer into the text. */
void query_parse(struct query *query, const char *text);

bool query_allows_module(const struct query *query, const struct loaded *loaded);

/* Tried in this order, since operator* and f(char*) are names and no patterns. */
enum matching {
	MATCH_NAME,
	MATCH_OLD_VERSION,
	MATCH_ENDING, /* Book::insert for orders::Book<T>::insert */
	MATCH_PATTERN,
	MATCHINGS
};

bool query_matches(const struct query *query, enum matching matching, const struct loaded *loaded,
		   struct code_symbol *symbol);

/* Says why nothing matched, and what the user may have meant. Returns -ENOENT. */
int query_explain(const struct query *query, struct search *search, struct error *err);
