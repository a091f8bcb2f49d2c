#include "import/importers.h"

/* clang-format off */
const struct importer *const importers[] = {
	/* The CPU. */

	/* Memory. */

	/* NICs. */

	/* The kernel's packet path. */

	/* PCI devices. */

	/* PCIe traffic. */

	NULL,
};
/* clang-format on */
