/* Open sets of I/O events. A probe is one set on one or more boxes, whose counts add up. */
#pragma once

#include "collect/pmu/group.h"
#include "collect/pmu/pmu.h"
#include "hardware/io.h"
#include "recording/writer.h"

/* One instance of a PMU on one socket. */
struct box {
	const struct pmu *pmu;
	int cpu;
};

typedef ARRAY(struct box) box_list;

struct io_probe {
	char *meter;
	const struct io_set *set;
	ARRAY(struct counter_group) groups;
	size_t rivals;	   /* other probes that it takes turns with */
	size_t ticks_left; /* until its turn; it counts at 0 */
};

typedef ARRAY(struct io_probe) probe_list;

/*
 * Opens each set on all the boxes, with more_terms after each event's own. A set that any box
 * refuses is left out, and the first such error is returned.
 */
int io_probes_add(probe_list *probes, const char *meter, const struct io_set *sets,
		  const char *more_terms, const box_list *boxes, struct error *err);

/* Reads what accrued since the last time, and records it unless the writer is NULL. */
void io_probes_read(probe_list *probes, struct writer *writer, uint64_t now_ns, uint64_t span_ns);

/* Gives the counters to the next of each meter's sets. Call it just after a read. */
void io_probes_rotate(probe_list *probes);

void io_probes_close(probe_list *probes);
