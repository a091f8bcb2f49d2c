/* The source of which NUMA nodes hold the program's data. */
#pragma once

#include "collect/source.h"

extern const struct source residence_source;
