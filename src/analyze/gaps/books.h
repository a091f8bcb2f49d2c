/* What the files of this analysis share. */
#pragma once

#include "analyze/gaps/gaps.h"
#include "analyze/report.h"

/* One reading of a port's counters. */
struct port_reading {
	struct period period;
	uint64_t received;
	uint64_t missed;
};

typedef ARRAY(struct port_reading) port_readings;

struct sighting {
	uint64_t time_ns;
	uint64_t tid;
	const struct stack *stack;
};

struct presence {
	uint64_t end_ns; /* of the gap's window */
	struct bystander_record seen;
};

struct gap_books {
	struct table readings; /* port_readings, by pid and port */
	ARRAY(struct sighting) sightings;
	size_t sightings_to_sift;
	ARRAY(struct presence) presences;
};

/* bystanders.c */

void bystanders_take_sample(struct gaps *gaps, const struct record *record);

/* Tells each gap what its own thread and the others were doing. The gaps are in order. */
void bystanders_place(struct gaps *gaps, struct report *report);

/* Fills in where and suspect, once the leading cause is known. */
void bystanders_accuse(struct port_gaps *port);

/* losses.c */

/* Fills in the port's ring and its overflows, and adds to its gaps' packets. */
void losses_line_up(struct port_gaps *port, struct gaps *gaps, const struct report *report,
		    const port_readings *readings);

/* gaps.c */

void gaps_sort(struct gaps *gaps);
