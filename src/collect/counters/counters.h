/* Counts of the cores' events, and of any others that the user names. */
#pragma once

#include "collect/source.h"

extern const struct source counters_source;
