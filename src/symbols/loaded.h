/*
 * A program or library as a search knows it: every name of every function, and the code as the
 * file has it. All addresses are the process's.
 */
#pragma once

#include "base/table.h"
#include "symbols/bounds.h"
#include "symbols/functions.h"
#include "symbols/lines.h"
#include "symbols/maps.h"
#include "symbols/rule.h"
#include "symbols/search.h"

struct code_symbol {
	uint64_t address;
	const char *name;    /* as the linker has it, without a version */
	const char *version; /* may be empty */
	const char *suffix;  /* where in the name a clone's ".isra.0" starts, or its end */
	const char *plain;   /* see symbol_plain() */
	bool is_exported;
	bool is_superseded;
	bool is_resolver; /* an IFUNC: it returns the implementation to use */
};

struct loaded {
	pid_t pid;
	struct mapping mapping; /* its first executable one */
	const char *name;	/* the last part of its path */
	struct debug_search debug_search;
	struct arena *strings;

	/* The rest is set by loaded_read(). */
	bool tried;
	struct object *object;
	struct object *debug;
	uint64_t bias;
	ARRAY(struct code_symbol) symbols; /* by address */
	struct functions functions;
	bound_list bounds;
	Dwarf_CFI *eh_frame;

	/* Read when first needed. */
	struct bound text;
	uint8_t *code;
	bool tried_lines;
	struct lines *lines;
	bool counted_inlined;
	struct table inlined;
};

/* Returns false if the file cannot be read. The other functions need it to have succeeded. */
bool loaded_read(struct loaded *loaded);
void loaded_free(struct loaded *loaded);

/* NULL if there is no DWARF. */
struct lines *loaded_lines(struct loaded *loaded);

/* Each returns 0 for what lies in no segment. */
uint64_t loaded_offset(const struct loaded *loaded, uint64_t address);
uint64_t loaded_address(const struct loaded *loaded, uint64_t offset);

/* The file's code from here up to loaded->text.end, or NULL. */
const uint8_t *loaded_code(struct loaded *loaded, uint64_t address);

/* Reads the file's own bytes from any segment. */
bool loaded_bytes(const struct loaded *loaded, uint64_t address, void *buffer, size_t size);

/* The function that holds the address, by its symbol or its unwind entry. Empty if none does. */
struct bound loaded_function(const struct loaded *loaded, uint64_t address);

/* The best name of what starts at the address, or NULL. */
const struct function *loaded_name(const struct loaded *loaded, uint64_t address);

/* Steps through all the names of what starts at the address. Pass NULL for the first. */
struct code_symbol *loaded_alias(const struct loaded *loaded, uint64_t address,
				 const struct code_symbol *previous);

/* A name to show for the code at the address: demangled, or else module+0xoffset. */
const char *loaded_label(const struct loaded *loaded, uint64_t address);

bool loaded_rule(const struct loaded *loaded, uint64_t address, struct rule *rule);

/* The name demangled, with no parameters and no suffix. */
const char *symbol_plain(const struct loaded *loaded, struct code_symbol *symbol);

/* The same with its parameters. Returns out->text. */
const char *symbol_signature(const struct loaded *loaded, struct code_symbol *symbol,
			     struct name *out);

/* The search's modules, read. Each returns NULL if there is no such module or no more. */
struct loaded *search_module_at(struct search *search, uint64_t address);
struct loaded *search_next_module(struct search *search, const struct loaded *previous);

/* The modules that are never unloaded. A static program has no loader. */
struct loaded *search_program(struct search *search);
struct loaded *search_loader(struct search *search);
