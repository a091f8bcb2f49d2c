/* Folded stacks, "outer;inner samples" on each line, as flame graph tools read them. */
#pragma once

#include <stdio.h>

#include "analyze/report.h"

void folded_write(FILE *out, const struct report *report);
