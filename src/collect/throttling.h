/* How often, and for how long, CPU quotas hold the target's cgroups back. */
#pragma once

#include "collect/source.h"

extern const struct source throttling_source;
