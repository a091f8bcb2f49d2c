/* Samples summed by bucket, thread, CPU and stack. */
#pragma once

#include "analyze/profile.h"
#include "recording/record.h"

/* A path of calls, and the instruction at which it ended. */
struct sample_site {
	const struct call_node *node;
	const struct frame *frame;
	uint64_t samples;
	uint32_t inlined; /* how many of the path's last calls were inlined there */
	uint32_t number;  /* private */
};

#define SAMPLED_ANYWHERE UINT32_MAX

struct sample_row {
	uint32_t bucket, tid, cpu;
	uint32_t site; /* its index; until the finish, the id of a stack */
	uint64_t samples, amount;
};

struct bucketed_samples {
	ARRAY(struct sample_row) rows;	 /* by bucket, thread, CPU and site */
	ARRAY(struct sample_site) sites; /* the commonest first */
	bool is_summed;			 /* so its rows are of no one bucket, thread or CPU */
	bool ignores_lines;		 /* so that a path is one site */

	/* Private. */
	ARRAY(const struct stack *) stacks; /* by id */
	struct numbering site_numbers;
	size_t merged_rows;
};

void bucketed_samples_add(struct bucketed_samples *samples, size_t bucket,
			  const struct sample_record *sample);

/* Of every thread and CPU, and the whole selection. */
void bucketed_samples_add_total(struct bucketed_samples *samples, const struct stack *stack,
				struct weight weight);

/* The profile must have been given the same samples. */
void bucketed_samples_finish(struct bucketed_samples *samples, const struct profile *profile);
void bucketed_samples_free(struct bucketed_samples *samples);

static inline bool sample_rows_are_one_group(const struct sample_row *a, const struct sample_row *b)
{
	return a->bucket == b->bucket && a->tid == b->tid && a->cpu == b->cpu;
}
