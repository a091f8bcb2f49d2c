/* The load of CPUs that run NAPI, and the move of a queue that would even it out. */
#pragma once

#include "analyze/analysis.h"

/* Call it once the CPUs have been judged. */
void receivers_find_headroom(struct report *report);
