/* One process whose functions are being timed by hooks. */
#pragma once

#include "collect/calls/hooking.h"
#include "symbols/search.h"

struct hooked;

/* Takes over the search, even if it fails. Nothing is timed yet. */
int hooked_open(struct hooked **out, const struct hooking *hooking, pid_t pid,
		struct search *search, struct error *err);

enum hooked_moment {
	HOOKED_BEFORE_START,
	HOOKED_ON_ATTACH,
	HOOKED_LATE, /* calls may have been missed, and an error no longer ends the run */
};

/*
 * Hooks what the run's --call options name, as far as it has been loaded and is not hooked yet.
 * Fails if one of them matches only functions that cannot be hooked.
 */
int hooked_add_functions(struct hooked *hooked, enum hooked_moment moment, struct error *err);

/* Whether that option, by its place among them, has been dealt with. */
bool hooked_has_found(const struct hooked *hooked, size_t query);

/* Between ticks, every COUNTERS_TEND_NS. */
void hooked_tend_counters(struct hooked *hooked);

/* Returns false, having put the last records, once the process has exited or called exec. */
bool hooked_tick(struct hooked *hooked, uint64_t now_ns);

/* Restores the code. The next tick is the last. */
void hooked_stop(struct hooked *hooked);

/* Accepts NULL. */
void hooked_close(struct hooked *hooked);
