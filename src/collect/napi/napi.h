/* The kernel's receive path on the NICs that --nic names: NAPI, XDP and AF_XDP. */
#pragma once

#include "collect/source.h"

extern const struct source napi_source;
