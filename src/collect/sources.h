/* Every source, in the order in which they are called. */
#pragma once

#include "collect/source.h"

extern const struct source *const sources[];
extern const size_t source_count;

/* Whether it has a part in a run with these options. */
bool source_is_wanted(const struct source *source, const struct collect_options *options);
