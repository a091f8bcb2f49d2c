/* Says what a CPU that goes offline or comes online during the run leaves unmeasured. */
#pragma once

#include "collect/source.h"

extern const struct source hotplug_source;
