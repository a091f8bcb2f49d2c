/*
 * A recording that is made only to see what the sources do with it. Asking them, rather than
 * working it out a second time, keeps `check` from promising what `record` would not give.
 */
#pragma once

#include "collect/source.h"

struct dry_run {
	struct collection collection;
	struct target target;

	/* What the recording turned out to hold. */
	struct table obstacles;	 /* by what: a struct error */
	struct table groups;	 /* by id */
	unsigned signals;	 /* a bit for each enum signal that was counted */
	unsigned io_meter_kinds; /* likewise */
	double dram_read_bytes;
};

typedef void dry_run_act(struct collection *collection, void *context);

/*
 * Calls act() with a collection whose target has no process and no CPU, and then reads what it
 * recorded. Close it even after an error.
 */
int dry_run_make(struct dry_run *run, dry_run_act *act, void *context, struct error *err);

/* Why a source said that this cannot be measured, or else the given one, which may be NULL. */
const struct error *dry_run_obstacle(const struct dry_run *run, const char *what,
				     const struct error *otherwise);

void dry_run_close(struct dry_run *run);
