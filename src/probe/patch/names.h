/* Functions that are known not to bear another return address, on any processor. */
#pragma once

#include "symbols/loaded.h"

/* By the name alone, for a function in another module. Returns an objection or NULL. */
const char *vet_name(const char *name);

/* By all the names of what starts at the address, and by its language. */
const char *vet_names(const struct loaded *module, uint64_t start);

extern const char objection_returns_twice[];
extern const char objection_switches_stacks[];
extern const char objection_uses_return_address[];
extern const char objection_restores_signal[];
extern const char objection_is_entry_point[];
