/* DRAM, the links between sockets and their frequency, against what the machine can do. */
#pragma once

#include <stdbool.h>

#include "analyze/analysis.h"
#include "analyze/series.h"

#define UTILISATION_STEPS 10

/* Means over some time. Each is NAN if it was not measured. */
struct memory_use {
	uint64_t start_ns; /* in a series */
	double read_bytes_per_s;
	double write_bytes_per_s;
	double total_bytes_per_s; /* may be known where its parts are not */
	double upi_bytes_per_s;	  /* of data sent to other sockets */
	double upi_pct;		  /* for the machine, that of its busiest socket */
	double ghz;		  /* of CPUs while they were not idle */
	double busy_cpus;	  /* how many were not, of those that were read */
};

/* The time spent at 0-10%, 10-20% and so on. */
struct utilisation_times {
	uint64_t ns[UTILISATION_STEPS];
	uint64_t total_ns;
};

/* A socket, or the whole machine. */
struct memory_place {
	uint64_t socket;
	struct memory_use use;
	ARRAY(struct memory_use) series;
	double peak_bytes_per_s; /* measured */
	double theoretical_bytes_per_s;
	double dram_pct; /* of the measured peak, or else of the theoretical one */
	struct utilisation_times dram_times, upi_times;
};

struct peak_step {
	uint64_t threads;
	double bytes_per_s[TRAFFIC_KINDS];
	const char *instructions[TRAFFIC_KINDS];
};

struct node_peak {
	uint64_t node;
	ARRAY(struct peak_step) steps; /* by threads */
	double bytes_per_s;	       /* the best of all */
};

/* What `peak` found. Zeroed, nothing was measured. */
struct peaks {
	ARRAY(struct node_peak) nodes;
	ARRAY(struct memory_latency_record) latencies;
	struct dimms_record dimms;
	double thread_bytes_per_s; /* the most that one thread read */
	bool understated;	   /* too few CPUs were free to reach it, or the run beat it */
};

/* Where the program ran and where its data lay. Measured only where there are several nodes. */
struct node_use {
	uint64_t running_ns;
	uint64_t bytes;
	double running_pct, bytes_pct; /* of those of all nodes */
};

struct process_memory {
	uint64_t pid;
	ARRAY(uint64_t) bytes_by_node;
};

struct memory {
	struct memory_place machine;
	ARRAY(struct memory_place) sockets; /* empty if they were not counted apart */
	/* If not NULL, the machine's reads are only the program's, estimated from this. */
	const char *estimated_from;
	struct peaks peaks;

	double own_read_bytes_per_s; /* the program's, from its cores' events */
	double more_copies;	     /* of the program that the measured peak has room for */
	bool copies_of_whole_load;   /* its share is unknown, so all traffic is taken for its own */

	ARRAY(struct process_memory) processes;
	ARRAY(struct node_use) nodes; /* by node; empty without processes */
	double remote_pct;	      /* of accesses, if every thread uses all the data alike */
	bool remote_is_counted;	      /* by the cores, instead */

	struct meters *meters; /* private */
};

extern const struct analysis memory_analysis;

/* A rate as a share of the place's measured peak, or else of its theoretical one. */
double memory_dram_pct(const struct memory_place *place, double bytes_per_s);

/* The socket whose DRAM is nearest to its peak, or else the machine. */
const struct memory_place *memory_busiest(const struct memory *memory);

/* The same, but NULL without memory's figures or a peak that can be trusted. */
const struct memory_place *memory_judged(const struct memory *memory);

static inline struct memory_use memory_use_unknown(uint64_t start_ns)
{
	return (struct memory_use){ start_ns, NAN, NAN, NAN, NAN, NAN, NAN, NAN };
}

static inline bool memory_use_has_dram(const struct memory_use *use)
{
	return !isnan(use->read_bytes_per_s) || !isnan(use->write_bytes_per_s) ||
	       !isnan(use->total_bytes_per_s);
}

static inline bool memory_use_is_known(const struct memory_use *use)
{
	return memory_use_has_dram(use) || !isnan(use->upi_bytes_per_s) || !isnan(use->ghz);
}
