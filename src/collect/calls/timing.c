#include "collect/calls/timing.h"

#include "probe/patch/patcher.h"

int method_prepare(struct method *method, struct collection *collection, struct error *err)
{
	struct error no_patching;

	method->collection = method->probing.collection = collection;
	method->by_uprobes = collection->options.uprobes || patcher_available(&no_patching) < 0;
	return method->by_uprobes ? 0 : hooking_prepare(&method->hooking, collection, err);
}

uint64_t method_tend_ns(const struct method *method)
{
	if (method->by_uprobes)
		return PROBED_TEND_NS;
	return method->hooking.counters.count ? COUNTERS_TEND_NS : 0;
}

void method_finish(struct method *method)
{
	closer_finish(&method->probing.closer);
}

int timing_start(struct timing *timing, struct method *method, pid_t pid, struct search *search,
		 enum hooked_moment moment, struct error *err)
{
	int rc;

	if (method->by_uprobes)
		rc = probed_open(&timing->probed, &method->probing, pid, search, err)
			     ?: probed_add_functions(timing->probed, moment, err);
	else
		rc = hooked_open(&timing->hooked, &method->hooking, pid, search, err)
			     ?: hooked_add_functions(timing->hooked, moment, err);
	if (rc < 0)
		timing_close(timing);
	return rc;
}

bool timing_tick(struct timing *timing, uint64_t now_ns)
{
	return timing->hooked ? hooked_tick(timing->hooked, now_ns)
			      : probed_tick(timing->probed, now_ns);
}

bool timing_has_found(const struct timing *timing, size_t query)
{
	return (timing->hooked && hooked_has_found(timing->hooked, query)) ||
	       (timing->probed && probed_has_found(timing->probed, query));
}

void timing_tend(struct timing *timing, uint64_t now_ns)
{
	if (timing->hooked)
		hooked_tend_counters(timing->hooked);
	if (timing->probed)
		probed_tend(timing->probed, now_ns);
}

void timing_stop(struct timing *timing)
{
	if (timing->hooked)
		hooked_stop(timing->hooked);
	if (timing->probed)
		probed_stop(timing->probed);
}

void timing_close(struct timing *timing)
{
	hooked_close(timing->hooked);
	probed_close(timing->probed);
	*timing = (struct timing){ 0 };
}
