/* Counts the PCIe traffic of the watched NICs, and what it does in their sockets' caches. */
#pragma once

#include "collect/source.h"

extern const struct source io_source;
