/* libpfm4's names for events. Its headers clash with the kernel's, so it is kept apart. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

struct pfm_encoding {
	uint32_t type;
	uint64_t config, config1, config2;
	bool exclude_user, exclude_kernel;
};

/* Returns -ENOENT if libpfm4 has no such event for this CPU, and -EINVAL if it is misused. */
int pfm_encode(struct pfm_encoding *encoding, const char *name, struct error *err);
