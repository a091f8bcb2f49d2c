/* Code that is named as it is made: by a JIT compiler, or by the kernel for BPF. */
#pragma once

#include "base/alloc.h"
#include "symbols/ranges.h"

struct label {
	uint64_t id; /* an address may be used again for other code, but an id is not */
	const char *name;
};

/* Each range is owned by a struct label. A zeroed set is empty. */
struct labels {
	struct ranges ranges;
	struct arena arena;
};

static inline void labels_add(struct labels *labels, uint64_t start, uint64_t size,
			      const char *name, uint64_t id)
{
	struct label *label = arena_alloc(&labels->arena, sizeof(*label));

	*label = (struct label){ id, arena_string(&labels->arena, name) };
	ranges_add(&labels->ranges, (struct range){ start, start + size, start, label });
}

static inline void labels_free(struct labels *labels)
{
	ranges_free(&labels->ranges);
	arena_free(&labels->arena);
}
