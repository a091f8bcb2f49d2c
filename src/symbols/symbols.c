#include "symbols/symbols.h"

#include "symbols/shared.h"

struct symbols *symbols_new(void)
{
	struct symbols *symbols = alloc_zeroed(1, sizeof(*symbols));

	symbols->last_id = OWNER_LAST_FIXED;
	return symbols;
}

void symbols_free(struct symbols *symbols)
{
	if (!symbols)
		return;
	binaries_free(&symbols->binaries);
	free(symbols);
}

void description_start(struct description *out, const char *module, uint64_t offset,
		       const char *function)
{
	out->module = module;
	out->build_id = "";
	out->offset = offset;
	out->bias = 0;
	out->nameless = false;
	out->count = 1;
	out->frames[0] = (struct source_frame){ .function = function, .file = "" };
}
