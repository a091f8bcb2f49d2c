/* A module's named code, merged from its symbol tables. Addresses are the file's own. */
#pragma once

#include "symbols/object.h"

struct function {
	uint64_t start;
	uint64_t end;
	const char *name; /* mangled, and owned by the object that it came from */
	int rank;	  /* the best of several names for one address has the highest */
	bool unsized;	  /* the end is only a bound */
	bool plt;	  /* a stub that jumps to the named function */
};

struct functions {
	ARRAY(struct function) list;
};

bool symbol_names_code(const struct symbol_walk *walk);

/* The type is SHT_SYMTAB or SHT_DYNSYM. */
void functions_add(struct functions *functions, const struct object *object, unsigned type);

/* Call it after adding and before looking up. */
void functions_sort(struct functions *functions);

const struct function *functions_at(const struct functions *functions, uint64_t address);
