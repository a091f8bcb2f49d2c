/* The importer of Intel's pcm-memory. */
#pragma once

#include "import/importer.h"

extern const struct importer pcm_memory_importer;
