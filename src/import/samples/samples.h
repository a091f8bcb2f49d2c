/* The importers of other profilers' samples. */
#pragma once

#include "import/importer.h"

extern const struct importer perf_data_importer, perf_script_importer, folded_importer;
