/* The call tree as a flame graph: one SVG file that needs nothing else. */
#pragma once

#include <stdio.h>

#include "analyze/report.h"

void flame_write(FILE *out, const struct report *report);
