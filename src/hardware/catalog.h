/*
 * What one CPU can count, and what can be worked out from the counts.
 *
 * A catalog starts with the built-in table of the CPU and the events that every CPU has. The user's
 * files add to it. Collection asks it which events a metric needs, and analysis asks it for the
 * metric's value; both go through one evaluator, so they cannot disagree.
 *
 * Every event has one canonical name: the vendor's, in lower case, or the kernel's where it has
 * one ("cycles", "instructions", "ref-cycles", "slots", "topdown-retiring"). Terms that change
 * an event follow its name: "uops_decoded.dec0:cmask=1".
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/array.h"
#include "base/error.h"

enum cpu_vendor {
	VENDOR_INTEL,
	VENDOR_AMD,
	VENDOR_ARM
};

struct cpu_model {
	const char *name; /* "Ice Lake-SP" */
	const char *code; /* skl skx clx icl icx spr emr gnr zen4 zen5 n1 n2-early n2 v1 v2 */
	enum cpu_vendor vendor;
	unsigned width;		 /* slots a cycle */
	unsigned counters;	 /* general ones, for each thread with SMT on */
	unsigned counters_alone; /* and with SMT off */
};

#define WIDEST_CORE 12

/* Slots a cycle, which bound what IPC can be believed. The model may be NULL. */
static inline unsigned cpu_model_most_width(const struct cpu_model *model)
{
	return model && model->width ? model->width : WIDEST_CORE;
}

/* Takes PERF_CPUID's form (GenuineIntel-6-6A, 0x410fd490) or a code. NULL if it is not known. */
const struct cpu_model *cpu_model_find(const char *id);

/* Every built-in one from index 0, and then NULL. */
const struct cpu_model *cpu_model_at(size_t index);

struct catalog_event {
	const char *name;
	const char *pmu;   /* "cpu" for any core PMU, or a kind such as "uncore_imc" */
	const char *terms; /* for the PMU's format files: "event=0xa3,umask=0x14,cmask=20" */
	uint32_t counters; /* a mask of the general counters that it fits with SMT on; 0 for any */
	bool precise;	   /* it can be sampled without skid */
	bool user_only, kernel_only; /* its name ends in :u or :k */
};

struct metric {
	const char *name;      /* in lower case; a top-down node has its usual name: "dram_bound" */
	const char *formula;   /* in perf's grammar; it gives the value in the unit */
	const char *parent;    /* of a top-down node; NULL at level 1 */
	const char *unit;      /* "%" for every top-down node */
	const char *threshold; /* a formula for whether it matters; may be NULL */
	const char *description;
	const char *groups;	  /* that it belongs to, joined by semicolons; may be NULL */
	const char *sample_event; /* the event that shows where it happens; may be NULL */
	unsigned level;		  /* in the top-down tree; 0 if it is no node of it */
	bool loaded;		  /* from the user's files */
};

/* What formulas know of the machine and of how it was counted. Unknown numbers are NAN. */
struct metric_facts {
	bool smt_on;
	bool core_wide; /* the counts are of whole cores */
	double cpus, cores, sockets, chas_per_socket, tsc_hz, duration_s;
};

struct metric_inputs {
	struct metric_facts facts;
	/* Whether it was, or could be, counted. Formulas choose their variant by this. */
	bool (*has_event)(void *context, const char *event);
	/* NAN if unknown. metric_events() does not call it. */
	double (*count)(void *context, const char *event);
	void *context;
};

typedef ARRAY(const char *) event_names;

struct catalog;

/* With a NULL or unknown id, it holds only the kernel's own top-down events and their metrics. */
struct catalog *catalog_new(const char *cpu_id);
void catalog_free(struct catalog *catalog);

/* NULL if the CPU is not known. */
const struct cpu_model *catalog_model(const struct catalog *catalog);

/* A file or a folder of Intel's perfmon or Linux's pmu-events. Built-in entries are kept. */
int catalog_load(struct catalog *catalog, const char *path, struct error *err);

/* Copies it. For metrics that a recording brings along. */
int catalog_add_metric(struct catalog *catalog, const struct metric *metric, struct error *err);

/*
 * The canonical name for any spelling: another case, an alias, "cpu/slots/", "r10ad" or
 * "cpu/event=0xad,umask=0x10/". One that is not known comes back in lower case. The catalog owns
 * it.
 */
const char *catalog_event_name(struct catalog *catalog, const char *spelling);

/* By canonical name. NULL if it is not known, or is one that the kernel names itself. */
const struct catalog_event *catalog_event(struct catalog *catalog, const char *name);

/* Takes any case, and a "tma_" in front. NULL if there is none. */
const struct metric *catalog_metric(const struct catalog *catalog, const char *name);

/* Every metric from index 0, parents before their children, and then NULL. */
const struct metric *catalog_metric_at(const struct catalog *catalog, size_t index);

/* Appends, once each, the canonical names of the events in the variant that the inputs choose. */
void metric_events(struct catalog *catalog, const struct metric *metric,
		   const struct metric_inputs *inputs, event_names *events);

/* NAN if a count is missing. It is not clamped, so that impossible values can be seen. */
double metric_value(struct catalog *catalog, const struct metric *metric,
		    const struct metric_inputs *inputs);

/* Whether its threshold is passed. value_of gives other metrics' values, in their units. */
bool metric_matters(struct catalog *catalog, const struct metric *metric,
		    double (*value_of)(void *context, const char *metric), void *context);
