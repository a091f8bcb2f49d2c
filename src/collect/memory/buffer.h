/* Memory of one NUMA node to measure with: far more than its caches hold, and no more than is free.
 */
#pragma once

#include "collect/topology.h"

struct buffer {
	char *start;
	size_t bytes;
};

/* Its pages come with the first touch. */
int buffer_map(struct buffer *buffer, const struct topology *topology, uint64_t node,
	       struct error *err);
void buffer_unmap(struct buffer *buffer);
