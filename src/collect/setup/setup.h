/* Records how the CPUs that a dataplane polls on are set up. It comes after what finds them. */
#pragma once

#include "collect/source.h"

extern const struct source setup_source;
