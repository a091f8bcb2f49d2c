/* The importers of what cores counted, and of the CPU that they counted on. */
#pragma once

#include "import/importer.h"

extern const struct importer perf_stat_importer, perf_table_importer, toplev_importer,
	lscpu_importer;
