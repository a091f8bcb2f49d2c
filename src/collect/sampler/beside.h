/* All that is sampled beside the main event: on request, for figures, and by --drill. */
#pragma once

#include "collect/sampler/drill.h"
#include "collect/sampler/figures.h"
#include "collect/sampler/requests.h"

struct beside {
	struct sides sides;
	struct requests requests;
	struct figure_sampler figures;
	struct drill *drill;
	bool found_dataplane; /* when they were opened */
	bool is_paused;
};

/* Fails if an event's name is wrong. Free it even then. */
int beside_init(struct beside *beside, struct collection *collection, const struct plan *plan,
		struct error *err);

/* hz is the main event's rate. */
void beside_start(struct beside *beside, struct perf_watch *watch, unsigned hz);
void beside_tick(struct beside *beside, unsigned hz, uint64_t now_ns);

/* Closes all until the next tick. */
void beside_pause(struct beside *beside);
void beside_stop(struct beside *beside);

/* Once the worker has finished. */
void beside_free(struct beside *beside);
