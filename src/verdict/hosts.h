/* A recording of several hosts: each judged alone, and all on one timeline. */
#pragma once

#include "analyze/throughput.h"
#include "verdict/verdict.h"

#define HOSTS_MOST_STEPS 10

struct judged_host {
	struct reader *reader;
	struct selection selection;
	struct report report;
	struct verdict verdict;
	struct throughput steps[HOSTS_MOST_STEPS]; /* all NAN where it was not being recorded */
};

struct hosts {
	struct judged_host *items; /* those that the selection holds anything of */
	size_t count;
	uint64_t from_ns, to_ns, step_ns;
	size_t steps;
};

/* The selection's threads are those of its host, or of the first. Free them even after an error. */
int hosts_judge(struct hosts *hosts, const struct reader *recording,
		const struct selection *selection, struct error *err);

/* Reads them all again, for a timeline of up to HOSTS_MOST_STEPS. */
void hosts_measure_steps(struct hosts *hosts);

void hosts_free(struct hosts *hosts);

/* The step after the last starts at the end. */
static inline uint64_t hosts_step_start(const struct hosts *hosts, size_t step)
{
	return step == hosts->steps ? hosts->to_ns : hosts->from_ns + step * hosts->step_ns;
}
