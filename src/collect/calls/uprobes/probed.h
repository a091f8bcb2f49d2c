/* One process whose functions are being timed by uprobes. Each call is as in ../hooked.h. */
#pragma once

#include "collect/calls/hooked.h"
#include "collect/calls/uprobes/cost.h"

/* What all the probed processes of a run have in common. */
struct probing {
	struct collection *collection;
	struct uprobe_costs costs;
	struct closer closer;
};

struct probed;

int probed_open(struct probed **out, struct probing *probing, pid_t pid, struct search *search,
		struct error *err);
int probed_add_functions(struct probed *probed, enum hooked_moment moment, struct error *err);
bool probed_has_found(const struct probed *probed, size_t query);

/* Between ticks, every PROBED_TEND_NS: reads the rings and looks for new threads. */
#define PROBED_TEND_NS UINT64_C(5000000)
void probed_tend(struct probed *probed, uint64_t now_ns);

bool probed_tick(struct probed *probed, uint64_t now_ns);
void probed_stop(struct probed *probed);
void probed_close(struct probed *probed);
