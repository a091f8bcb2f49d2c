/* Whether calls are slow because they follow a pause. */
#pragma once

#include "analyze/cause.h"

/* Whether the other calls that follow a gap like this one make such an excess likely. */
bool cold_explains(const struct usual *usual, uint64_t gap_ns, uint64_t gap_taken_ns,
		   double excess_ns);
