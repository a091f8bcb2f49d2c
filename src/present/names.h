/* C++ and Rust names, shortened for where they do not fit. */
#pragma once

#include <stddef.h>

/* Puts <..> for each list of a template's arguments, in place. */
void name_fold_templates(char *name);

/*
 * Shortens a printable name to fit, in place. It keeps what tells names apart: the end of a method,
 * an offset or a line number, and the last of an overload's parameters.
 */
void name_fit(char *name, size_t columns);
