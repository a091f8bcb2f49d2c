/*
 * The samples of one input. They are held until its end, since only then is it known which event
 * is the main one, which others give figures beside it, and when the run began.
 */
#pragma once

#include "import/importer.h"
#include "import/perf/stat_event.h"

struct set_event {
	const char *name; /* as perf gives it; empty if the input names none */
	uint64_t hz;	  /* 0 unless it was sampled at a rate */
	bool precise;

	/* Private. */
	struct stat_event parsed;
	uint64_t id, samples;
	double periods;
	bool lacks_periods;
};

struct set_sample {
	struct set_event *event;
	const struct stack *stack;
	uint64_t time_ns; /* on any clock; 0 if unknown */
	uint64_t period;  /* 0 if unknown */
	uint32_t tid;
	uint32_t cpu;	/* or SAMPLE_CPU_UNKNOWN */
	uint32_t flags; /* enum sample_flag */
};

struct sample_set {
	struct import *import;
	const char *name;
	const struct stack_pool *pool; /* of the samples' stacks */
	uint64_t lost;
	const char *flaw; /* why this is not all of the input, or NULL */

	/* Private. */
	struct table events, threads;
	ARRAY(struct set_sample) samples;
	struct arena memory;
};

/* A report has one profile, so this refuses a second. Close the set even after an error. */
int sample_set_open(struct sample_set *set, struct import *import, const document_list *documents,
		    const struct stack_pool *pool, struct error *err);
void sample_set_close(struct sample_set *set);

/* Finds the event of that name, or adds it. */
struct set_event *sample_set_event(struct sample_set *set, const char *name);

/* The last name counts. */
void sample_set_thread(struct sample_set *set, uint32_t tid, uint32_t pid, const char *name);

/* Returns false, and sets the flaw, when there is no room for more. */
bool sample_set_add(struct sample_set *set, struct set_sample sample);

/* Puts it all into the recording. Fails if there is nothing. */
int sample_set_put(struct sample_set *set, struct error *err);
