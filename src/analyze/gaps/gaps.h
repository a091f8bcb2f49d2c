/* Long gaps between polls: their causes, and the drops that they account for. Unknown is NAN. */
#pragma once

#include "analyze/analysis.h"
#include "analyze/beat.h"
#include "analyze/cause_totals.h"
#include "analyze/dpdk.h"

/* Where a sample fell, in the program's own code. */
struct whereabouts {
	const char *function; /* NULL if none fell */
	const char *caller;   /* may be NULL too */
};

/* What a thread that does not poll did during a gap. */
struct bystander {
	const struct thread *thread;
	double running_ns;
	struct whereabouts where;
};

struct gap {
	const struct thread *thread;
	struct period window; /* the gap, and a few usual polls */
	uint64_t duration_ns;
	uint64_t cpu; /* UINT64_MAX if it is not known */
	struct attribution why;
	struct whereabouts where;
	ARRAY(struct bystander) bystanders; /* busiest first */
	size_t other_pollers;		    /* that were in a gap too */

	double arrived_packets; /* meanwhile, on its busiest queue */
	double lost_packets;	/* NAN without the ports' counters */
};

/* A thread's part in the gaps that lost packets. */
struct suspect {
	const struct thread *thread;
	size_t gaps;		  /* for most of which it ran */
	struct whereabouts where; /* the commonest */
};

enum ring_source {
	RING_UNKNOWN,
	RING_STATED, /* by the driver */
	RING_FITTED, /* what arrived in the gaps, less what was dropped */
};

/* A gap as one port felt it. */
struct overflow {
	struct gap *gap;
	double rate_pps; /* of the busiest of the port's queues that the thread polls */
	double lost_packets;
	bool leads; /* it is one of those with the leading cause */
};

/* One port's drops, set against the gaps of the threads that poll it. */
struct port_gaps {
	const struct port *port;
	enum ring_source ring_source;
	double ring_packets;
	double needed_packets; /* the most that any gap would have left in one ring */
	double fill_ns;	       /* of the ring, at the rate of that gap */
	double rate_pps;       /* likewise */
	uint64_t advised_ring; /* 0 unless gaps lost packets */

	double explained_packets; /* of the missed ones */
	size_t losing_spans;	  /* between readings of its counters */
	size_t clean_spans;

	/* The rest is of the gaps that lost packets. */
	ARRAY(struct overflow) overflows; /* in order of time */
	cause_totals causes;		  /* lost_ns is the time in which the ring was full */
	const struct cause_total *leading;
	const struct gap *worst; /* of those with the leading cause */
	struct beat beat;
	struct whereabouts where; /* the poller's commonest, with that cause */
	struct suspect suspect;	  /* its thread is NULL if no other stands out */
};

struct gaps {
	ARRAY(struct gap) all;		 /* in order of time */
	ARRAY(const struct gap *) worst; /* by packets lost, then by length */
	size_t found; /* with those of threads that turned out to be no pollers */
	cause_totals causes;
	ARRAY(struct port_gaps) ports; /* those that were polled and had their counters read */
	struct gap_books *books;       /* private */
};

extern const struct analysis gaps_analysis;

/* NULL if there is none, or if gaps is NULL. */
const struct port_gaps *gaps_of_port(const struct gaps *gaps, uint64_t pid, uint64_t port);

static inline double port_explained_pct(const struct port_gaps *port)
{
	return percent(port->explained_packets, port->port->counts.stats.rx_missed);
}
