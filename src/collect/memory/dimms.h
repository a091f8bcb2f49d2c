/* Records the theoretical bandwidth of this machine's memory. */
#pragma once

#include "collect/topology.h"

int dimms_describe(const struct topology *topology, struct writer *writer, struct error *err);
