/* Times a process's functions by hooks or, where asked or where there are none, by uprobes. */
#pragma once

#include "collect/calls/hooked.h"
#include "collect/calls/uprobes/probed.h"

struct method {
	struct collection *collection;
	bool by_uprobes;
	struct hooking hooking;
	struct probing probing;
};

int method_prepare(struct method *method, struct collection *collection, struct error *err);

/* How often timing_tend() is due; 0 if never. */
uint64_t method_tend_ns(const struct method *method);

void method_finish(struct method *method);

/* At most one is set. The calls on it are as in hooked.h, and the last four accept one that is not.
 */
struct timing {
	struct hooked *hooked;
	struct probed *probed;
};

static inline bool timing_is_on(const struct timing *timing)
{
	return timing->hooked || timing->probed;
}

/* Opens and adds the functions. Takes over the search, and is left off after a failure. */
int timing_start(struct timing *timing, struct method *method, pid_t pid, struct search *search,
		 enum hooked_moment moment, struct error *err);
bool timing_tick(struct timing *timing, uint64_t now_ns);
bool timing_has_found(const struct timing *timing, size_t query);
void timing_tend(struct timing *timing, uint64_t now_ns);
void timing_stop(struct timing *timing);
void timing_close(struct timing *timing);
