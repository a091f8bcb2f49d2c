/* Finding what was stripped from a module. Each function returns NULL if nothing matches. */
#pragma once

#include <sys/types.h>

#include "symbols/debuginfod.h"
#include "symbols/object.h"

struct debug_search {
	pid_t pid;	  /* its root is searched before ours */
	const char *path; /* the module's, as that process sees it */
	struct debuginfod *debuginfod;
	const char *cached; /* where perf would have kept the debug file, or NULL */
};

/* For --ssh: a folder of files that were sent here, each named by its build id. */
void debug_file_expect_in(const char *folder);

/* By build id, by .gnu_debuglink, in that folder, then from debuginfod. */
struct object *debug_file_find(const struct debug_search *search, const struct object *stripped);

/* For a module of another machine: at the search's path, by build id, then from debuginfod. */
struct object *debug_file_by_id(const struct debug_search *search, const char *build_id);

/* The file into which dwz moved the DWARF that the debug file has in common with others. */
struct object *debug_file_shared(const struct debug_search *search, const struct object *debug,
				 const char *link, const char *build_id);

/* The compressed symbol table that Fedora and its relatives leave in .gnu_debugdata. */
struct object *debug_file_embedded(const struct object *stripped);
