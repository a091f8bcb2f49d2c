/* The flame graph's colours: which modules get one of their own, and the bands of IPC. */
#pragma once

#include "analyze/profile.h"

#define FLAME_PALETTE_SIZE 6 /* web/flame.css has the colours */

#define FLAME_IPC_BANDS 5

struct ipc_band {
	double below;
	const char *class;
	const char *label;
};

/* From stalled to running: of IPC, or without that, of the share of cycles that did not stall. */
const struct ipc_band *flame_ipc_bands(const struct profile *profile);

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
