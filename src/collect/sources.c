#include "collect/sources.h"

#include "collect/sampler/sampler.h"
#include "collect/scheduling.h"

const struct source *const sources[] = {
	&scheduling_source,
	&sampler_source,
};

const size_t source_count = LENGTH(sources);
