/* A table of cores against one or more rates, as a spreadsheet saves it. */
#pragma once

#include "import/importer.h"

extern const struct importer scaling_table_importer;

/* Whether it has cores and rates, whatever other tools' columns stand beside them. */
bool scaling_table_is_certain(struct document *document);
