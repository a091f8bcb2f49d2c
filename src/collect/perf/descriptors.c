#include "collect/perf/descriptors.h"

#include <sys/param.h>
#include <sys/resource.h>

#include "collect/proc.h"

#define SPARED_SHARE 8
#define MOST_SPARED 512
/* For events that are open only for a moment, and files that other threads open meanwhile. */
#define SLACK ((size_t)8)

static _Atomic size_t promised;

size_t perf_raise_descriptor_limit(void)
{
	struct rlimit limit = { 0 };

	getrlimit(RLIMIT_NOFILE, &limit);
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
	return limit.rlim_max;
}

static size_t limit_for_events(size_t limit)
{
	return limit - MIN(limit / SPARED_SHARE, MOST_SPARED);
}

void perf_promise_descriptors(size_t count)
{
	size_t most = perf_raise_descriptor_limit() / 2;

	promised = count ? MIN(count, most) + 2 * SLACK : 0;
}

size_t perf_claim_descriptors(void)
{
	size_t limit = perf_raise_descriptor_limit(), usable = limit_for_events(limit);
	size_t taken = proc_own_descriptors() + SLACK;

	return MIN(usable - MIN(taken, usable), limit / 2);
}

/* A new descriptor has the lowest number that is free. */
bool perf_may_keep_descriptor(int fd)
{
	struct rlimit limit = { 0 };

	getrlimit(RLIMIT_NOFILE, &limit);
	return fd + promised < limit_for_events(limit.rlim_cur);
}
