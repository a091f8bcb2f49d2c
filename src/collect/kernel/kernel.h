/* Records what the kernel did to a thread during each of its slow calls, or gaps between polls. */
#pragma once

#include "collect/source.h"

extern const struct source kernel_source;
