/* The source of what each socket does: DRAM traffic, traffic to other sockets, and frequency. */
#pragma once

#include "collect/source.h"

extern const struct source sockets_source;
