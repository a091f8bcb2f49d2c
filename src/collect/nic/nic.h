/* The counters and set-up of the NICs that --nic names. It keeps collection->nics up to date. */
#pragma once

#include "collect/source.h"

extern const struct source nic_source;
