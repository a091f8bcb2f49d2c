/* The debug files on this machine, for code that ran on another. They are matched by build id. */
#pragma once

#include "base/error.h"
#include "symbols/code.h"

struct debug_shelf;

struct debug_shelf *debug_shelf_new(void);

/* A file, or a folder and all below it, to be tried before the usual places. */
int debug_shelf_add(struct debug_shelf *shelf, const char *path, struct error *err);

/*
 * False if nothing here names the code. module is its path over there, and the address is as its
 * own tables give it. Only the frames of *out are set, and last until the next call.
 */
bool debug_shelf_describe(struct debug_shelf *shelf, const char *module, const char *build_id,
			  uint64_t address, struct description *out);

/* The folder in which that code was compiled, or empty. */
const char *debug_shelf_source_folder(struct debug_shelf *shelf, const char *module,
				      const char *build_id, uint64_t address);

/* Accepts NULL. */
void debug_shelf_free(struct debug_shelf *shelf);
