/* Stacks summed into a call tree and a table of functions. Serves CPU samples and waits alike. */
#pragma once

#include <stdbool.h>

#include "base/array.h"
#include "base/numbering.h"
#include "base/table.h"
#include "base/units.h"
#include "recording/stack.h"

/* Shares come from amounts, since samples taken at different rates stand for different times. */
struct weight {
	uint64_t samples;
	uint64_t amount;
};

struct source_line {
	const char *file;
	uint64_t line;
	struct weight self;
};

/* The samples that ended on one frame, and one of their stacks. */
struct profile_site {
	const struct stack *stack;
	struct weight weight;
};

struct caller {
	const struct function *function;
	struct weight total; /* of the callee, when called from here */
	unsigned on_path;    /* private */
};

struct function {
	const char *name;
	const char *module; /* the base name of path */
	const char *path;
	bool kernel;
	bool inlined; /* everywhere that it was seen */
	bool nameless;
	struct weight self;
	struct weight total;			 /* recursion counts once */
	ARRAY(const struct caller *) callers;	 /* heaviest first */
	ARRAY(const struct source_line *) lines; /* heaviest first */
	const struct function_figures *figures;	 /* NULL unless its IPC is known */
	uint32_t id;				 /* from 0, as they were added */
	unsigned on_path;			 /* private */
};

/* A figure of the functions in a call, weighted by their time. */
struct call_mean {
	double sum, known_amount;
};

/* One function reached by one path. The root has no function. */
struct call_node {
	struct function *function;
	struct call_node *parent;
	struct call_node *first_child; /* siblings are heaviest first */
	struct call_node *next_sibling;
	struct weight self;
	struct weight total;
	struct call_mean ipc, stalled_pct; /* see call_node_ipc() */
	uint32_t id;			   /* from 1, as they were added; the root's is 0 */
};

struct profile {
	struct call_node root;
	ARRAY(struct function *) functions;	/* by self weight, then total */
	ARRAY(const struct call_node *) stacks; /* the nodes with self weight, heaviest first */
	ARRAY(struct profile_site) sites;	/* by frame id; most are empty */
	uint64_t truncated_stacks;

	/* Private. */
	ARRAY(struct call_node *) node_of_stack;
	ARRAY(struct function *) function_of_frame;
	ARRAY(const struct stack *) chain;
	struct table function_table;
	struct profile_parts {
		struct numbering numbers;
		ARRAY(void *) all;
	} nodes, lines, callers;
	struct arena arena;
};

/* The flags are a sample's. Returns the innermost function. */
const struct function *profile_add(struct profile *profile, const struct stack *stack,
				   uint64_t amount, uint64_t flags);
/* The same for several samples, of which some were truncated. */
const struct function *profile_add_total(struct profile *profile, const struct stack *stack,
					 struct weight weight, uint64_t truncated);

/* Finds or adds. */
struct function *profile_function(struct profile *profile, const struct frame *frame);

/* Totals and sorts, once everything has been added. */
void profile_finish(struct profile *profile);
void profile_free(struct profile *profile);

/* Where a stack that was added ends. */
static inline const struct call_node *profile_node(const struct profile *profile,
						   const struct stack *stack)
{
	return profile->node_of_stack.items[stack->id];
}

/* The same function as one of another profile's, or NULL. */
const struct function *profile_find(const struct profile *profile, const struct function *other);

/* The call by which the program went to a wait: below it, every wait looks much the same. */
const struct call_node *profile_wait_call(const struct call_node *node);

/* How many functions, from the first, have samples of their own. */
size_t profile_hot_count(const struct profile *profile);

static inline double profile_pct(const struct profile *profile, struct weight weight)
{
	return percent(weight.amount, profile->root.total.amount);
}

static inline void weight_add(struct weight *sum, struct weight more)
{
	sum->samples += more.samples;
	sum->amount += more.amount;
}
