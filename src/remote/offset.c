#include "remote/offset.h"

#include <sys/param.h>

#define BURST_ANSWERS 5

bool offset_take(struct clock_offset *offset, uint64_t asked_ns, uint64_t host_ns,
		 uint64_t heard_ns)
{
	struct offset_bounds *burst = &offset->burst;
	struct offset_bounds seen = { (int64_t)(host_ns - heard_ns),
				      (int64_t)(host_ns - asked_ns) };

	/* The quickest alone: to intersect them would assume no drift in between. */
	if (!offset->answers++ ||
	    heard_ns - asked_ns < (uint64_t)burst->most_ns - (uint64_t)burst->least_ns)
		*burst = seen;
	if (offset->answers < BURST_ANSWERS)
		return true;
	if (!offset->bursts++)
		offset->first = *burst;
	offset->latest = *burst;
	offset->answers = 0;
	return false;
}

struct offset_estimate offset_estimate(const struct clock_offset *offset)
{
	uint64_t least_ns = MIN(offset->first.least_ns, offset->latest.least_ns);
	uint64_t most_ns = MAX(offset->first.most_ns, offset->latest.most_ns);
	uint64_t error_ns = (most_ns - least_ns + 1) / 2;

	return (struct offset_estimate){ (int64_t)(least_ns + error_ns), error_ns };
}
