/* Finding a profile's function by the name that a user typed. */
#pragma once

#include "analyze/profile.h"
#include "base/error.h"

/*
 * Takes the whole name, or one without its namespaces, template arguments or a compiler's suffix,
 * with "module:" in front if need be. Fails if none or several match.
 */
int function_look_up(const struct function **out, const struct profile *profile, const char *name,
		     struct error *err);
