#include "present/flame_palette.h"

#include "analyze/sampled/figures.h"

static const struct ipc_band ipc_bands[FLAME_IPC_BANDS] = {
	{ 0.4, "ipc0", "stalled: IPC under 0.4" },
	{ 0.8, "ipc1", "0.4 to 0.8" },
	{ 1.5, "ipc2", "0.8 to 1.5" },
	{ 2.5, "ipc3", "1.5 to 2.5" },
	{ INFINITY, "ipc4", "running: over 2.5" },
};

static const struct ipc_band unstalled_bands[FLAME_IPC_BANDS] = {
	{ 20, "ipc0", "stalled for over 80% of cycles" },
	{ 40, "ipc1", "60 to 80%" },
	{ 60, "ipc2", "40 to 60%" },
	{ 80, "ipc3", "20 to 40%" },
	{ INFINITY, "ipc4", "running: under 20%" },
};

const struct ipc_band *flame_ipc_bands(const struct profile *profile)
{
	return profile_has_ipc(profile) ? ipc_bands : unstalled_bands;
}

static size_t find(const struct flame_palette *palette, const char *module)
{
	size_t index = 0;

	while (index < palette->module_count && strcmp(palette->modules[index], module) != 0)
		index++;
	return index;
}

static void add(struct flame_palette *palette, const char *module)
{
	if (find(palette, module) < palette->module_count)
		return;
	if (*module && palette->module_count < FLAME_PALETTE_SIZE)
		palette->modules[palette->module_count++] = module;
	else
		palette->has_other = true;
}

struct flame_palette flame_palette_choose(const struct profile *profile)
{
	struct flame_palette palette = { 0 };

	array_each(entry, &profile->functions) {
		const struct function *function = *entry;

		palette.has_inlined |= function->inlined;
		palette.has_kernel |= function->kernel;
		if (!function->kernel)
			add(&palette, function->module);
	}
	return palette;
}

const char *flame_palette_class(const struct flame_palette *palette, const char *module)
{
	static const char *const classes[FLAME_PALETTE_SIZE] = {
		"module0", "module1", "module2", "module3", "module4", "module5",
	};
	size_t index = find(palette, module);

	return index < palette->module_count ? classes[index] : "other";
}
