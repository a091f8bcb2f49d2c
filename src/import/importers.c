#include "import/importers.h"

#include "import/ethtool/ethtool.h"
#include "import/io/io.h"
#include "import/lspci/lspci.h"
#include "import/napi/napi.h"
#include "import/pcm_memory.h"
#include "import/perf/perf.h"
#include "import/samples/samples.h"
#include "import/scaling_table.h"

/* clang-format off */
const struct importer *const importers[] = {
	/* Samples. First, since they hide their lines from the others. */
	&perf_data_importer,
	&perf_script_importer,
	&folded_importer,

	&perf_stat_importer,
	&perf_table_importer,
	&toplev_importer,
	&lscpu_importer,

	/* Memory. */
	&pcm_memory_importer,

	/* NICs. */
	&ethtool_importer,

	/* The kernel's packet path. */
	&mpstat_importer,
	&xdp_rxq_info_importer,
	&napi_monitor_importer,

	/* PCI devices. */
	&lspci_importer,

	/* PCIe traffic. */
	&pcm_iio_importer,
	&pcm_pcie_importer,
	&perf_iostat_importer,

	&scaling_table_importer, /* last, since it gets only what the others leave */
	NULL,
};
/* clang-format on */
