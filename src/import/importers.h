#pragma once

#include "import/importer.h"

/* Ends with NULL. */
extern const struct importer *const importers[];
