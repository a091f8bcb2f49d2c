/* The functions that answer a query. For use within the layer. */
#pragma once

#include "symbols/query.h"

/* A function that answers a query, and the name by which it does. */
struct match {
	uint64_t address;
	struct loaded *loaded;
	struct code_symbol *symbol; /* NULL if it was found by address */
	bool is_undecided;	    /* one of the implementations of an IFUNC */
};

/* Fills a table of struct match, by address. */
void match_query(struct search *search, const struct query *query, struct table *matches);
