/* Names for the stubs through which a module calls other modules. No symbol table lists them. */
#pragma once

#include "symbols/functions.h"

/* The functions must be sorted, and are again afterwards. */
void plt_add(struct functions *functions, const struct object *object);
