#include "glossary/glossary.h"

#include "base/array.h"
#include "glossary/terms_metrics.h"

/* clang-format off */
extern const struct subject verdict_terms;
extern const struct subject nic_terms;
extern const struct subject napi_terms;
extern const struct subject pcie_terms;
extern const struct subject ability_terms;
extern const struct subject profile_terms;
extern const struct subject sampled_terms;
extern const struct subject dpdk_terms;
extern const struct subject squeeze_terms;
extern const struct subject pipeline_terms;
extern const struct subject process_terms;
extern const struct subject call_terms;
extern const struct subject diff_terms;
extern const struct subject cpu_terms;
extern const struct subject event_terms;
extern const struct subject report_terms;
extern const struct subject counting_terms;
extern const struct subject memory_terms;
extern const struct subject io_terms;
extern const struct subject phase_terms;
extern const struct subject setup_terms;

static const struct subject *const subjects[] = {
	&verdict_terms,
	&report_terms,
	&profile_terms,
	&sampled_terms,
	&dpdk_terms,
	&squeeze_terms,
	&pipeline_terms,
	&process_terms,
	&call_terms,
	&diff_terms,
	&cpu_terms,
	&event_terms,
	&counting_terms,
	&memory_terms,
	&nic_terms,
	&napi_terms,
	&pcie_terms,
	&ability_terms,
	&io_terms,
	&phase_terms,
	&setup_terms,
};
/* clang-format on */

const struct subject *glossary_subject(size_t index)
{
	if (index == LENGTH(subjects))
		return metric_terms();
	return index < LENGTH(subjects) ? subjects[index] : NULL;
}
