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

/* Gets a file that holds only symbols. The descriptor lasts for the call. */
typedef int symbols_taker(void *context, const char *build_id, int fd, struct error *err);

/* Visits the files that were added. */
int debug_shelf_symbols(struct debug_shelf *shelf, symbols_taker *take, void *context,
			struct error *err);

/* Accepts NULL. */
void debug_shelf_free(struct debug_shelf *shelf);
