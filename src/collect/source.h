/*
 * A source turns one signal into records. All sources share one collection and one tick, and
 * every call below comes from the same thread, in the order of the table in sources.c.
 */
#pragma once

#include <sched.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "collect/calls/timed.h"
#include "collect/gate.h"
#include "collect/nic/interface.h"
#include "collect/target.h"
#include "collect/topology.h"
#include "hardware/catalog.h"
#include "recording/writer.h"

#define SAMPLE_HZ_AUTOMATIC (-1)
#define TOPDOWN_AUTOMATIC (-1)

typedef ARRAY(const char *) name_list;

struct collect_options {
	int sample_hz;	     /* 0 turns sampling off */
	bool probes;	     /* whether the target may be written to */
	bool no_secondaries; /* whether a DPDK primary leaves its secondaries out */

	name_list calls;       /* the functions to time: names, patterns or addresses */
	uint64_t threshold_ns; /* over which a call is slow; 0 adapts it to each function */
	bool call_arguments;   /* whether slow calls keep their arguments' values */
	bool calls_come_later; /* a function that is not there at the start is waited for */
	bool uprobes; /* whether to time functions by uprobes even where they could be hooked */

	name_list events;	 /* to count; with calls, to read around each one instead */
	name_list sample_events; /* to sample on, beside the clock or cycles */
	name_list metric_paths;	 /* the user's files of events and metrics */
	name_list metrics;	 /* which of their metrics to measure, beyond top-down */
	int topdown_level;	 /* 0 turns top-down off */
	bool drill;		 /* whether to sample the bottleneck's own event */
	bool peak;		 /* whether to measure memory's peak bandwidth first */

	name_list nics;
	bool bpf_stats; /* whether the kernel may time BPF programs, which slows them */

	bool squeezing;	   /* leaves out the sources whose interrupts would fall into the trials */
	pid_t stopped_tid; /* by a squeeze, which loads the DPDK probe first */
	uint64_t stopped_ns;
};

struct collection {
	struct collect_options options;
	struct target *target;
	struct writer *writer;
	struct topology topology;
	struct catalog *catalog; /* of this CPU, with the user's files loaded */
	interface_list nics;	 /* those of options.nics, brought up to date before each tick */

	/* What sources learn that matters to the others. */
	bool found_dataplane;	     /* the target polls, so every sample costs it packets */
	bool finds_gaps;	     /* between polls, and so wants the kernel's events in them */
	bool found_event_device;     /* among some DPDK program's memzones */
	cpu_set_t polled_cpus;	     /* the collector keeps off these; emptied before each tick */
	pid_t starting_tid;	     /* busy with start-up, not with polling; cleared likewise */
	pid_list runners;	     /* threads that this tick found to have run */
	bool seeks_runners;	     /* not all can be sampled, so tell soon of one that wakes */
	size_t thread_count;	     /* of the target's processes, at this tick */
	struct table pci_wanted;     /* see pci_want() */
	struct table dpdk_processes; /* of pid_t, by itself */
	struct timed_calls timed;
	uint64_t timed_function_ids; /* given out so far */
	uint64_t counter_group_ids;  /* likewise */
	pid_list movers;	     /* as runners, but however briefly */
	bool knows_all_movers;	     /* any other thread has not run since it was last among them */
};

/* For the collection's owner, once its sources are closed. */
void collection_free_learned(struct collection *collection);

struct source {
	/*
	 * A launched program is held just before its exec until every source is open.
	 * What merely cannot be measured goes to source_unavailable(); an error ends the run.
	 * A source with nothing to do leaves *state NULL and is not called again.
	 */
	int (*open)(void **state, struct collection *collection, struct error *err);
	bool opens_first; /* whatever its place in the table */

	/* Optional, for baselines: every source is open, and the run starts, or starts over. */
	void (*start)(void *state, uint64_t now_ns);

	/*
	 * Optional, both or neither: to work on a launched program once it is loaded and before it
	 * runs. They are as in struct gate_visitor, except that take() comes whichever source
	 * wanted the program. An error ends the run.
	 */
	int (*wants)(void *state, pid_t pid, enum gate_role role, struct error *err);
	int (*take)(void *state, pid_t pid, struct error *err);

	/* Puts what accrued up to now_ns, about ten times a second. Must not wait for long. */
	void (*tick)(void *state, uint64_t now_ns);

	/* Optional, for work between ticks. Returns when it wants the next call, or UINT64_MAX. */
	uint64_t (*wake)(void *state, uint64_t now_ns);

	/* Optional. Stops measuring and disarms, quickly. One last tick follows. */
	void (*stop)(void *state);

	/* Puts whatever is still queued, and frees. May come without stop() after an error. */
	void (*close)(void *state);
	bool closes_last; /* whatever its place in the table */
};

/*
 * Records that something cannot be measured, with why->message and why->remedy. pid may be 0.
 * A NULL why withdraws it. Any thread may call this.
 */
void source_unavailable(struct collection *collection, const char *what, pid_t pid,
			const struct error *why);
