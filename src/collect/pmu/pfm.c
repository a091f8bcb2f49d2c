#include "collect/pmu/pfm.h"

#include <errno.h>
#include <perfmon/pfmlib_perf_event.h>

int pfm_encode(struct pfm_encoding *encoding, const char *name, struct error *err)
{
	struct perf_event_attr attr = { .size = sizeof(attr) };
	pfm_perf_encode_arg_t request = { .attr = &attr, .size = sizeof(request) };

	if (pfm_initialize() != PFM_SUCCESS)
		return -ENOENT;

	int rc = pfm_get_os_event_encoding(name, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT, &request);

	if (rc == PFM_ERR_NOTFOUND)
		return -ENOENT;
	if (rc != PFM_SUCCESS) {
		error_set(err, EINVAL, "libpfm4 refuses the event '%s': %s", name,
			  pfm_strerror(rc));
		error_remedy(err, "give its unit mask and attributes as in EVENT:UMASK:c=1");
		return -EINVAL;
	}
	*encoding = (struct pfm_encoding){
		.type = attr.type,
		.config = attr.config,
		.config1 = attr.config1,
		.config2 = attr.config2,
		.exclude_user = attr.exclude_user,
		.exclude_kernel = attr.exclude_kernel,
	};
	return 0;
}
