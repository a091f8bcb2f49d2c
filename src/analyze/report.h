/*
 * The result model: everything that a selection of a recording shows. Rules read it to reach a
 * verdict, and every presentation draws from it, so no figure is worked out twice.
 */
#pragma once

#include "analyze/calls.h"
#include "analyze/dpdk.h"
#include "analyze/profile.h"
#include "analyze/threads.h"
#include "recording/reader.h"

enum summing_choice {
	SUM_NEVER, /* the default, since summing lists only the longest slow calls and gaps */
	SUM_IF_CROWDED,
	SUM_ALWAYS,
};

struct selection {
	double from_s;			  /* from the start of the run; 0 for its start */
	double to_s;			  /* 0 for its end */
	const char *host;		  /* of several, the one whose threads these are */
	ARRAY(const char *) threads;	  /* ids or names; none for all */
	ARRAY(const char *) metric_paths; /* the user's files of further metrics to work out */
	bool with_buckets;		  /* for the page; its intervals are shorter too */
	enum summing_choice summing;
	enum sample_detail detail;   /* in a long recording */
	bool with_buckets_if_summed; /* they then change no figure, and spare a second reading */
	uint64_t interval_ns;	     /* 0 to fit them to the range */
};

/* What a report was built from. */
struct report_origin {
	struct reader *const *readers;
	size_t count;
	const struct selection *selection;
};

struct unavailable {
	const char *what;
	const char *why;
	const char *remedy;
};

struct run {
	const char *command;
	const char *version;
	enum target_kind target_kind;
	uint64_t pid;
	uint64_t unix_time_ns;
	uint64_t recorded_ns;
	uint64_t skipped_ns; /* of the run before the recording, whose start all times count from */
	struct excerpt_record
		saved;	  /* its trigger is NULL unless this is a flight recorder's save */
	uint64_t tick_ns; /* how often its counts were read */
	uint64_t from_ns; /* the selection, from the start of the run */
	uint64_t duration_ns;
	bool all_threads;
	bool is_summed;	     /* see reader_sum() */
	bool ended;	     /* properly, by a collector that lived to say so */
	bool went_on;	     /* after the end of the recording */
	bool program_exited; /* it was launched, and ran to its own end */
	size_t damaged_chunks;
	uint64_t exit_status;
	/* Among several hosts, times count from the first one's start. Otherwise it is zeroed. */
	struct host_record host;
};

static inline bool run_has_its_start(const struct run *run)
{
	return run->from_ns == run->host.late_ns && !run->skipped_ns;
}

static inline bool run_is_whole(const struct run *run)
{
	return run->host.late_ns + run->duration_ns == run->recorded_ns;
}

struct sampling {
	const char *event; /* NULL if nothing was sampled */
	uint64_t hz;
	uint64_t sample_cost_ns;
	bool includes_kernel;
	uint64_t lost_samples; /* of any thread, since nobody knows whose they were */
	uint64_t all_samples;  /* likewise */
	double covered_pct;    /* of a program's CPU time; NAN if there was too little to tell */
	ARRAY(uint64_t) samples_by_cpu;
};

/* Estimates of what measuring took from the most affected thread, in % of its time. */
struct overhead {
	double sampling_pct;
	double probes_pct;
	double total_pct;
	double collector_cpu_pct; /* of one other CPU, over the whole run */
};

struct report {
	struct run run;
	struct machine_record machine; /* its strings are NULL if it was not described */
	struct table settings;	       /* of struct setting_record, by name */
	struct table processes;	       /* of struct process_record, by pid */
	struct table cpus;	       /* see report_cpu() */
	struct timeline timeline;
	struct time_range range; /* of the events that were read */
	ARRAY(struct unavailable) unavailable;
	ARRAY(struct probe_record) probes;
	bool set_watchpoints;
	struct overhead overhead;

	struct threads threads;
	uint64_t program_running_ns; /* with that of threads too brief to be listed */
	uint64_t ticked_ns;	     /* the span of the ticks in the selection; 0 if unknown */
	struct sampling sampling;
	struct profile profile;
	struct profile waits; /* amounts are nanoseconds asleep */
	struct dpdk dpdk;
	struct calls calls;

	/* Each of these has an analysis of its own, and is NULL if nothing of it was measured. */
	struct buckets *buckets;
	struct counters *counters;
	struct cpu *cpu;
	struct event_profiles *event_profiles;
	struct memory *memory;
	struct abilities *abilities;
	struct nics *nics;
	struct pipelines *pipelines;
	struct gaps *gaps;
	struct napi *napi;
	struct pci *pci;
	struct io *io;
	struct quotas *quotas;
	struct phases *phases;
	struct scaling *scaling;
	struct squeeze *squeeze;
	struct setup *setup;

	struct arena strings;

	/* Only while it is built. An analysis sets rc and err if the user's input is wrong. */
	struct {
		const struct selection *selection;
		struct error *err;
		int rc;
	} building;
};

/* The report points into the reader, which must outlive it. Free it even after an error. */
int report_build(struct report *report, struct reader *reader, const struct selection *selection,
		 struct error *err);
/* The same for several readers of one run, which the first one describes. */
int report_build_from(struct report *report, struct reader *const *readers, size_t count,
		      const struct selection *selection, struct error *err);
void report_free(struct report *report);

/* Adds to the list unless it is already there. Copies the text. */
void report_unavailable(struct report *report, const char *what, const char *why,
			const char *remedy);

/* NULL if the thread is outside the selection. */
struct thread *report_selected_thread(struct report *report, uint64_t tid);

/* One of the machine's settings, or NULL if it was not recorded. */
const char *report_setting(const struct report *report, const char *name);

static inline bool report_is_complete(const struct report *report)
{
	return report->run.ended && !report->run.damaged_chunks;
}

static inline bool report_is_of_program(const struct report *report)
{
	return report->run.target_kind != TARGET_CPUS && report->run.target_kind != TARGET_SYSTEM &&
	       report->run.target_kind != TARGET_IMPORT;
}
