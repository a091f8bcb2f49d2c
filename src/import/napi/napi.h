/* The tools that people watch the kernel's receive path with. */
#pragma once

#include "import/importer.h"

extern const struct importer mpstat_importer, xdp_rxq_info_importer, napi_monitor_importer;
