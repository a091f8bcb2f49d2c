/* One process whose regions are being timed. */
#pragma once

#include "collect/source.h"
#include "probe/regions/segment.h"

struct marked;

/* Nothing is timed yet. */
int marked_open(struct marked **out, struct collection *collection, pid_t pid,
		const struct region_sites *sites, struct error *err);

/* Starts to time it, unless that is being done. Sites of the same name count as one region. */
void marked_add_site(struct marked *marked, const struct region_site *site, const char *note);

/* Returns false, having put the last records, once the process has exited or called exec. */
bool marked_tick(struct marked *marked, uint64_t now_ns);

/* The next tick is the last. */
void marked_stop(struct marked *marked);

/* Accepts NULL. */
void marked_close(struct marked *marked);
