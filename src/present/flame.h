/* The call tree as a flame graph: one SVG file that needs nothing else. */
#pragma once

#include <stdio.h>

#include "analyze/report.h"

void flame_write(FILE *out, const struct report *report);

/* The same, coloured by how much each call stalls. */
void flame_write_cpi(FILE *out, const struct report *report);
