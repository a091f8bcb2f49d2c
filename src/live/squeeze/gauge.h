/* Watching a subject from round to round: its lanes' rates, and its drops. */
#pragma once

#include "live/squeeze/subject.h"

struct lane_sums {
	uint64_t packets;
	uint64_t lead_packets;
	uint64_t lead_polls;
	uint64_t lead_full_polls;
	double peak_pps; /* of its busiest queue in a round; it fades */
};

struct gauge {
	struct subject *subject;
	double ticks_per_ns;

	/* Of the last round. */
	uint64_t read_ns;
	uint64_t span_ns;
	uint64_t drops;
	bool missed_drops; /* they could not be read */

	/* Since gauge_restart(). */
	uint64_t start_ns;
	ARRAY(struct lane_sums) lanes; /* as many as the subject has */
	uint64_t rounds;
	uint64_t dropping_rounds;
	uint64_t all_drops;
	uint64_t upstream_drops;

	/* Private. */
	struct drops counted;
	uint64_t opened_ns;
	uint64_t opened_ticks;
};

void gauge_restart(struct gauge *gauge);
void gauge_read(struct gauge *gauge);

/* Of something counted since the start. */
double gauge_per_second(const struct gauge *gauge, uint64_t count);

static inline bool gauge_drops_steadily(const struct gauge *gauge)
{
	return 2 * gauge->dropping_rounds > gauge->rounds;
}
