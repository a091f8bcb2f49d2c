/* Each thread's time running and waiting for a CPU, its switches and its migrations. */
#pragma once

#include "collect/source.h"

extern const struct source scheduling_source;
