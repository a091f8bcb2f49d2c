/* Choosing the instructions that a hook replaces. This reads files, and never the process. */
#pragma once

#include "probe/patch/patcher.h"
#include "probe/patch/vet.h"

#define PLAN_MAX_MOVED JUMP_BYTES
#define SHORT_JUMP_BYTES 2

struct plan {
	struct loaded *module;
	struct needs needs;
	bool is_callee;

	/* At a function's start, or ending with the call to a callee. */
	struct instruction moved[PLAN_MAX_MOVED];
	size_t count;

	/* Dead padding to reach by a short jump, where a long one has no room; or 0. */
	uint64_t stepping_stone;
};

/* It remembers what it has decoded. All but the search starts as zero. */
struct planner {
	struct search *search;
	struct body body;	  /* of the last function asked about */
	struct table far_targets; /* a bitmap for each module */
	struct table callees;	  /* what each that has been vetted needs */
};

void planner_free(struct planner *planner);

/* Makes planner->body that of the function at the address, if there is one. */
bool planner_read(struct planner *planner, uint64_t function);

/* Whether anything may jump to an address from start up to end, which lie in planner->body. */
bool planner_is_entered(struct planner *planner, uint64_t start, uint64_t end);

/* Each returns why it cannot be hooked, or NULL. */
const char *plan_function(struct planner *planner, uint64_t function, struct plan *plan);
const char *plan_callee(struct planner *planner, const struct callee *callee, struct plan *plan);

void plan_list_callees(struct planner *planner, uint64_t function, callees *list);

static inline uint64_t plan_start(const struct plan *plan)
{
	return plan->moved[0].address;
}

static inline const struct instruction *plan_last(const struct plan *plan)
{
	return &plan->moved[plan->count - 1];
}

/* A write to one page happens whole or not at all, whenever we are killed. */
static inline bool is_on_one_page(uint64_t start, uint64_t bytes)
{
	return start / 4096 == (start + bytes - 1) / 4096;
}
