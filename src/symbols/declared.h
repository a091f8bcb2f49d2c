/* What DWARF says about a module's functions. Without it, each of these knows nothing. */
#pragma once

#include "symbols/loaded.h"

/* How many times the function of this demangled name was inlined into others. */
unsigned declared_inlined_copies(struct loaded *loaded, const char *name);

/* The most stack that the parameters of the function at the address can take, or 0. */
uint64_t declared_parameter_bytes(struct loaded *loaded, uint64_t address);
