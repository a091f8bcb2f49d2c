/* Finding a term by any of its names, however it was typed. */
#pragma once

#include "base/array.h"
#include "base/error.h"
#include "glossary/glossary.h"

struct explanation {
	const struct subject *subject;
	const struct term *term;
};

typedef ARRAY(struct explanation) explanation_list;

/*
 * Appends every term of that name: drivers use one name for different things. Case and punctuation
 * do not count, and "#" in a name stands for any number. With none, the error offers near ones.
 */
int glossary_look_up(explanation_list *found, const char *name, struct error *err);
