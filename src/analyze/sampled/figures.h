/* Each function's IPC and top-down, from samples of the events behind them. */
#pragma once

#include "analyze/profile.h"

#define FUNCTION_NODES 6

/* Of a function's own code. What is unknown, or came out impossible, is NAN. */
struct function_figures {
	double ipc;
	double stalled_pct; /* of its cycles, where a count of stalls was sampled */
	double topdown_pct[FUNCTION_NODES];
};

/* Level 1, and then memory_bound. */
extern const char *const function_nodes[FUNCTION_NODES];

struct report;

/* Gives them to the main profile's functions that have enough samples. */
void figures_work_out(struct report *report);

static inline double function_ipc(const struct function *function)
{
	return function->figures ? function->figures->ipc : NAN;
}

static inline double function_stalled_pct(const struct function *function)
{
	return function->figures ? function->figures->stalled_pct : NAN;
}

static inline double function_node_pct(const struct function *function, size_t node)
{
	return function->figures ? function->figures->topdown_pct[node] : NAN;
}

bool profile_has_ipc(const struct profile *profile);
bool profile_has_stalls(const struct profile *profile);

/* Of a call and all below it. NAN unless most of that time is in functions whose IPC is known. */
double call_node_ipc(const struct call_node *node);
double call_node_stalled_pct(const struct call_node *node);
