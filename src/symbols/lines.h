/* Source lines and inlined calls, from DWARF. Addresses are the file's own. */
#pragma once

#include <elfutils/libdw.h>

#include "symbols/code.h"
#include "symbols/debug_file.h"
#include "symbols/demangle.h"

struct lines;

/* Returns NULL if the object has no usable DWARF. The object must outlive the result. */
struct lines *lines_open(struct object *object, const struct debug_search *search);

/* Accepts NULL. */
void lines_close(struct lines *lines);

/* The contents of .debug_frame, or NULL. */
Dwarf_CFI *lines_frame_information(struct lines *lines);

/* Fills in the description's frames as far as DWARF knows them, with their text in the names. */
void lines_describe(struct lines *lines, uint64_t address, struct description *out,
		    struct name names[DESCRIPTION_MAX_FRAMES]);

/* Finds the entry of the function, not an inlined one, that holds the address. */
bool lines_function(struct lines *lines, uint64_t address, Dwarf_Die *die);

/* The demangled name of a function or an inlined call, or empty. It may be put in the buffer. */
const char *lines_function_name(Dwarf_Die die, struct name *name);

Dwarf *lines_dwarf(const struct lines *lines);
