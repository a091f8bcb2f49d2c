#include "collect/sources.h"

#include "collect/calls/calls.h"
#include "collect/calls/regions/regions.h"
#include "collect/counters/counters.h"
#include "collect/dpdk/dpdk.h"
#include "collect/hotplug.h"
#include "collect/io/io.h"
#include "collect/kernel/kernel.h"
#include "collect/memory/peak.h"
#include "collect/memory/residence.h"
#include "collect/napi/napi.h"
#include "collect/nic/nic.h"
#include "collect/pci/source.h"
#include "collect/pipelines/pipelines.h"
#include "collect/processes.h"
#include "collect/sampler/sampler.h"
#include "collect/scheduling.h"
#include "collect/setup/setup.h"
#include "collect/throttling.h"
#include "collect/uncore/sockets.h"

/* clang-format off */
const struct source *const sources[] = {
	&peak_source,
	&nic_source,
	&dpdk_source,
	&processes_source,
	&pipelines_source,
	&napi_source,
	&region_hint_source,
	&regions_source,
	&scheduling_source,
	&throttling_source,
	&counters_source,
	&sockets_source,
	&residence_source,
	&calls_source,
	&kernel_source,
	&sampler_source,
	&pci_source,
	&io_source,
	&setup_source,
	&hotplug_source,
};
/* clang-format on */

const size_t source_count = LENGTH(sources);

bool source_is_wanted(const struct source *source, const struct collect_options *options)
{
	if (!options->squeezing)
		return true;
	if (source == &dpdk_source || source == &pipelines_source || source == &scheduling_source)
		return options->probes;
	return source == &nic_source || source == &napi_source || source == &pci_source ||
	       source == &io_source;
}
