#include "fuzz.h"
#include "import/ethtool/ethtool.h"
#include "import/io/io.h"
#include "import/lspci/lspci.h"
#include "import/napi/napi.h"
#include "import/pcm_memory.h"
#include "import/perf/perf.h"
#include "import/samples/samples.h"
#include "import/scaling_table.h"

/* clang-format off */
#define TARGET(name) { #name, .run = fuzz_##name }
#define IMPORTER(name) { #name, .importer = &name##_importer }

const struct target targets[] = {
	TARGET(recording),
	TARGET(link),
	TARGET(metrics),
	TARGET(unwind),
	TARGET(request),
	TARGET(values),

	IMPORTER(perf_data),
	IMPORTER(perf_script),
	IMPORTER(folded),
	IMPORTER(perf_stat),
	IMPORTER(perf_table),
	IMPORTER(toplev),
	IMPORTER(lscpu),
	IMPORTER(pcm_memory),
	IMPORTER(ethtool),
	IMPORTER(mpstat),
	IMPORTER(xdp_rxq_info),
	IMPORTER(napi_monitor),
	IMPORTER(lspci),
	IMPORTER(pcm_iio),
	IMPORTER(pcm_pcie),
	IMPORTER(perf_iostat),
	IMPORTER(scaling_table),
	{ 0 },
};
/* clang-format on */

void target_run(const struct target *target, struct input input)
{
	/* An input's build id must not be sent anywhere. */
	unsetenv("DEBUGINFOD_URLS");
	files_confine();
	if (target->importer)
		fuzz_importer(target->importer, input);
	else
		target->run(input);
	files_release();
}
