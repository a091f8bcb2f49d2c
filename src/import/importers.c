#include "import/importers.h"

#include "import/napi/napi.h"

/* clang-format off */
const struct importer *const importers[] = {
	/* The CPU. */

	/* Memory. */

	/* NICs. */

	/* The kernel's packet path. */
	&mpstat_importer,
	&xdp_rxq_info_importer,
	&napi_monitor_importer,

	/* PCI devices. */

	/* PCIe traffic. */

	NULL,
};
/* clang-format on */
