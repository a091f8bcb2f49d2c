/* Where a module's calls through its global offset table lead. */
#pragma once

#include "symbols/loaded.h"

/* The name of the function whose address the loader puts in this slot, or NULL. */
const char *imports_name(const struct loaded *loaded, uint64_t slot);

/* The address of the first definition that a module exports under the name, or 0. */
uint64_t imports_definition(struct search *search, const char *name);

/* The implementation that an IFUNC's resolver chose, or 0 if no slot holds it yet. */
uint64_t imports_chosen(struct search *search, const struct loaded *owner,
			const struct code_symbol *resolver);

#define IMPORTS_MAX_CHOICES 16

/* The implementations that it chooses between, as far as its code shows. Returns how many. */
size_t imports_choices(struct loaded *owner, const struct code_symbol *resolver,
		       uint64_t choices[IMPORTS_MAX_CHOICES]);

/* Whether the module has a slot for a function of this name. */
bool imports_has(const struct loaded *loaded, const char *name);
