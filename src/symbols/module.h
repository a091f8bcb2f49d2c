/* All that one ELF file says about its code. Offsets are from the start of the file. */
#pragma once

#include "symbols/bounds.h"
#include "symbols/lines.h"
#include "symbols/rule.h"

struct module;

/* Takes over the object, reads all that will be needed, and keeps no descriptor. */
struct module *module_open(struct object *object, const struct debug_search *search);

/* Accepts NULL. */
void module_close(struct module *module);

/* There is always a rule, if only a guess. It lives as long as the module. */
const struct rule *module_rule(struct module *module, uint64_t offset);

/*
 * The offsets of the function that holds the offset, by its symbol or its unwind entry. Failing
 * both it is the entry before, which an assembler may have ended early, and failing that, empty.
 */
struct bound module_function(const struct module *module, uint64_t offset);

/* The address that the file's own tables give the offset. */
uint64_t module_address(const struct module *module, uint64_t offset);

/* The folder in which the code there was compiled, or empty. */
const char *module_source_folder(struct module *module, uint64_t offset);

/*
 * Fills in the build id and the frames. If the function has no name it returns false, and in
 * *group the offset that stands for all of that function.
 */
bool module_describe(struct module *module, uint64_t offset, struct description *out,
		     struct name names[DESCRIPTION_MAX_FRAMES], uint64_t *group);
