/*
 * The built-in tables. A CPU is a stack of layers, from what its whole family has to what only it
 * has; a row replaces the one of the same name in an earlier layer. Rows leave off the fields
 * at their end that are zero.
 */
#pragma once

#include "hardware/catalog.h"

#define MODEL_LAYERS 4
#define LOW_FOUR 0x0f /* the mask of an event that fits only counters 0 to 3 */

struct event_row {
	const char *name;
	const char *terms; /* NULL takes the earlier layer's event away */
	uint32_t counters;
	bool precise;
	const char *pmu; /* NULL for the core's */
};

/* Formulas may use each other by name. Those that builtin_metrics does not list are helpers. */
struct formula_row {
	const char *name;
	const char *formula;	  /* NULL keeps the earlier layer's */
	const char *sample_event; /* likewise */
};

/* Both lists end with a row that has no name, and either may be NULL. */
struct layer {
	const struct event_row *events;
	const struct formula_row *formulas;
};

struct model_row {
	struct cpu_model model;
	const char *pattern; /* for cpu_id_matches() */
	const char *typical_id;
	const struct layer *layers[MODEL_LAYERS];
};

extern const struct layer kernel_topdown, intel_common, skylake, skylake_server, slots_group,
	ice_lake, ice_lake_client, ice_lake_server, sapphire_rapids, granite_rapids, zen, zen4,
	zen5, arm_stalls, neoverse, neoverse_slots, neoverse_n2_early, neoverse_v1;

/* What the metrics mean, on any CPU that has a formula for them. It ends with no name. */
extern const struct metric builtin_metrics[];

/* Never NULL: a CPU that is not known gets a row whose model has no name. */
const struct model_row *model_row_find(const char *id);

/* Every row from index 0, those of unknown CPUs last, and then NULL. */
const struct model_row *model_row_at(size_t index);

/* Of a metric or a helper; NULL if the CPU has none. */
const char *model_formula(const struct model_row *row, const char *name);

/*
 * As in the vendors' mapfile.csv. The pattern is a regular expression for an x86 id, with or
 * without its stepping, or an Arm MIDR, which matches that revision and later ones.
 */
bool cpu_id_matches(const char *id, const char *pattern);
