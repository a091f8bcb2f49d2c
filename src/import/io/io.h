/* Other tools that count PCIe traffic. */
#pragma once

#include "import/importer.h"

extern const struct importer pcm_iio_importer, pcm_pcie_importer, perf_iostat_importer;
