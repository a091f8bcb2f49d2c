/* The built-in formulas of a metric, for `explain`. */
#pragma once

#include "base/array.h"

struct formula {
	ARRAY(const char *) cpus;  /* that have it, by their codes */
	ARRAY(const char *) lines; /* "name = formula": the metric's, and then its helpers' */
};

typedef ARRAY(struct formula) formula_list;

/* Empty if no CPU has a metric of this name. The arena holds the texts. */
formula_list formulas_of(struct arena *arena, const char *metric);
void formulas_free(formula_list *formulas);
