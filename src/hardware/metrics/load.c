#include <errno.h>

#include "hardware/catalog.h"

int catalog_load(struct catalog *catalog, const char *path, struct error *err)
{
	(void)catalog;
	return error_set(err, ENOTSUP, "cannot load %s: only built-in metrics are supported", path);
}
