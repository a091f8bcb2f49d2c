#include "collect/sources.h"

#include "collect/scheduling.h"

const struct source *const sources[] = {
	&scheduling_source,
};

const size_t source_count = LENGTH(sources);
