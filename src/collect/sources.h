/* Every source, in the order in which they are called. */
#pragma once

#include "collect/source.h"

extern const struct source *const sources[];
extern const size_t source_count;
