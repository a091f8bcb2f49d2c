/* The parts of the NAPI source all read counts that only grow, and put what they grew by. */
#pragma once

#include "collect/source.h"

struct napi_tick {
	struct collection *collection;
	uint64_t now_ns;
	uint64_t span_ns; /* 0 at the start, when the counts are only noted */
};

static inline void napi_tick_put(const struct napi_tick *tick, struct record record)
{
	record.time_ns = tick->now_ns;
	record.span_ns = tick->span_ns;
	if (tick->span_ns)
		writer_put(tick->collection->writer, &record);
}

/* What a count grew by since *last, which then catches up. */
static inline uint64_t napi_growth(uint64_t *last, uint64_t count)
{
	uint64_t growth = count > *last ? count - *last : 0;

	*last += growth;
	return growth;
}
