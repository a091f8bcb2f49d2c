/* What the cores did with their time: IPC, frequency and top-down. What is unknown is NAN. */
#pragma once

#include "analyze/cpu/tree.h"

struct cpu_figures {
	struct place_key place;
	const char *name;      /* of a thread or a run; else NULL */
	const char *core_type; /* on a hybrid CPU, the one that these are of; else NULL */
	double seconds;
	double cycles;
	double instructions;
	double ipc;
	double ghz;	     /* while it ran */
	double coverage_pct; /* the least of the counts behind IPC and level 1 */
	double llc_miss_pct; /* of the last-level cache's references */
	double branch_miss_pct;
	double ipc_weight, llc_weight, branch_weight; /* see struct estimate */
	/* Where its packets are known. A poller's cycles include those that it spins for. */
	double packets;
	double cycles_per_packet;
	double instructions_per_packet;
	double busy_pct; /* these two of a poller */
	double spin_pct;
	struct tree tree;
};

typedef ARRAY(struct cpu_figures) cpu_figure_list;

struct event_total {
	const char *event;
	const char *core_type;
	double count; /* scaled up if it was multiplexed */
	double per_s;
	double coverage_pct;
	const struct counted_group *group; /* and its place there */
	size_t index;
};

struct metric_result {
	const struct metric *metric;
	struct estimate estimate;
};

struct cpu {
	const struct cpu_model *model; /* NULL unless it is known */
	const char *mode;	       /* "user" or "kernel" if only that was counted; else NULL */
	struct cpu_figures whole;
	cpu_figure_list core_types; /* empty unless there are several */
	cpu_figure_list places;	    /* by kind, and the busiest first */
	cpu_figure_list intervals;
	ARRAY(struct event_total) events;    /* that the user asked for */
	ARRAY(struct metric_result) metrics; /* of the user's, outside the tree */
};

extern const struct analysis cpu_analysis;

/* A share of the whole selection's tree. */
double cpu_node_pct(const struct report *report, const char *name);

/* As counted or printed, even if it is impossible. */
struct estimate cpu_view_ipc(const struct counters *counters, const struct view *view);

/* NULL if that place was not counted apart. */
const struct cpu_figures *cpu_place(const struct report *report, enum place_kind kind, uint64_t id);

static inline bool cpu_is_measured(const struct cpu_figures *figures)
{
	return !isnan(figures->ipc) || !isnan(figures->ghz) || figures->tree.nodes.count;
}
