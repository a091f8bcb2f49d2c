/*
 * Finding a process's functions by what a user would call them. A query is [MODULE:]WHAT, where
 * MODULE is the start of a file's base name ("libc.so") or its whole path, and WHAT is one of
 *
 *   parse_header, _ZN3net5parseEi     a symbol, or an alias of one; memcpy@GLIBC_2.2.5 too
 *   net::parse, net::parse(int)       a demangled name: every overload, or one
 *   parse_*                           a pattern, as in the shell
 *   0x401136                          an address in the process or, failing that, as nm prints it
 *
 * or it is MODULE+0xOFFSET, as reports name stripped code. One thread at a time may use a search.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/array.h"
#include "base/error.h"

/* The strings are never NULL, and last as long as the search. */
struct found_function {
	const char *name;   /* demangled; with parameters if that tells overloads apart */
	const char *module; /* its path as the process sees it */
	const char *path;   /* by which we can reach that very file while the search is open */
	const char *note;   /* such as that inlined copies go uncounted; may be empty */
	uint64_t offset;    /* within the file */
	uint64_t address;   /* in the process */
};

typedef ARRAY(struct found_function) found_functions;

struct search;

/* Files are read only when a query needs them. */
int search_open(struct search **out, pid_t pid, struct error *err);

/* Looks at the mappings again, and says whether code was loaded or unloaded. After exec, reopen. */
bool search_refresh(struct search *search);

/*
 * Appends the functions that match, each address once, compilers' clones included. With none it
 * fails with -ENOENT, and names the near matches or says that the function was only inlined.
 */
int search_find(struct search *search, const char *text, found_functions *found, struct error *err);

/* Whether search_find() would succeed. It spends no time on explaining why not. */
bool search_has(struct search *search, const char *query);

/* Accepts NULL. */
void search_close(struct search *search);
