/* The events that show traffic to DRAM and between sockets: which to open, and what they mean. */
#pragma once

#include "hardware/catalog.h"

#define LINE_BYTES 64

/*
 * A UPI link sends five flits of three slots in six clocks, and a cache line takes nine slots.
 * Intel's events count slots, though they are called flits.
 */
#define UPI_SLOTS_PER_CLOCK 2.5
#define UPI_BYTES_PER_DATA_SLOT (LINE_BYTES / 9.0)

enum signal {
	SIGNAL_DRAM_READ,
	SIGNAL_DRAM_WRITE,
	SIGNAL_DRAM_BOTH,
	SIGNAL_UPI_DATA,
	SIGNAL_UPI_CONTROL,
	SIGNAL_UPI_CLOCKS,
	SIGNAL_UPI_ASLEEP,
	SIGNAL_APERF,
	SIGNAL_MPERF,
	SIGNAL_TSC,
	SIGNAL_COUNT
};

#define SIGNAL_SET_EVENTS 6

/* Events of one kind of PMU that belong together. */
struct signal_set {
	const char *cpus; /* the codes of the models that it is for; NULL for any */
	const char *pmu;
	struct signal_event {
		const char *name;
		uint64_t config; /* 0 if the PMU knows it by that name */
	} events[SIGNAL_SET_EVENTS + 1];
};

/* The ways to count DRAM traffic, from the best to one without a PMU. */
extern const struct signal_set dram_sets[];
extern const struct signal_set upi_set;

bool signal_set_fits(const struct signal_set *set, const struct cpu_model *model);

/* The last resort on Zen 4 is its data fabric: reads and writes, local and remote, by channel. */
#define FABRIC_PMU "amd_df"
#define FABRIC_CHANNELS 12
#define FABRIC_CHANNEL_EVENTS 4

bool fabric_fits(const struct cpu_model *model);
void fabric_event(struct arena *arena, unsigned channel, unsigned index, const char **name,
		  const char **terms);

/*
 * Events of one family add up to a signal: those of two sub-channels, say. Two families are two
 * views of the same traffic, and the one with the lower number is to be preferred.
 */
struct signal_meaning {
	enum signal signal;
	unsigned family;
	unsigned parts; /* how many events the family has at least */
	double scale;	/* gives bytes, for DRAM */
};

enum signal_match {
	MATCH_NONE,
	MATCH_FOUND,
	MATCH_NEEDS_MODEL, /* a memory controller's raw event, which each model reads otherwise */
};

/* Takes an event as a source or perf stat names it. The model may be NULL. */
enum signal_match signal_of(const char *event, const struct cpu_model *model,
			    struct signal_meaning *meaning);
