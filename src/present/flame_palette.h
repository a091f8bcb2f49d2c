/* Which modules get a colour of their own in the flame graph. */
#pragma once

#include "analyze/profile.h"

#define FLAME_PALETTE_SIZE 6 /* web/flame.css has the colours */

struct flame_palette {
	const char *modules[FLAME_PALETTE_SIZE]; /* those with the hottest functions, in order */
	size_t module_count;
	bool has_other;
	bool has_kernel;
	bool has_inlined;
};

struct flame_palette flame_palette_choose(const struct profile *profile);

/* The CSS class for a module outside the kernel. */
const char *flame_palette_class(const struct flame_palette *palette, const char *module);
