/* The samples behind a report's profile, one by one, for what needs their threads and times. */
#pragma once

#include "analyze/report.h"

struct replayed_sample {
	uint64_t time_ns;
	const struct thread *thread;
	const struct stack *stack;
	uint64_t amount;
	uint64_t samples; /* more than 1 in a folded stack */
};

typedef void sample_visitor(void *context, const struct replayed_sample *sample);

/* Reads the selection again, for the event that is shown. They come only roughly in order. */
void samples_replay(struct report *report, const struct report_origin *origin,
		    sample_visitor *visit, void *context);
