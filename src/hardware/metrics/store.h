/* The inside of a catalog, for the files that fill it. */
#pragma once

#include "base/table.h"
#include "hardware/metrics/models.h"

struct catalog {
	const struct model_row *row;
	const char *cpu_id; /* in PERF_CPUID's form; NULL if it was not given */
	struct arena arena;
	struct table names;	/* a spelling -> its canonical name */
	struct table events;	/* a canonical name -> struct catalog_event */
	struct table encodings; /* a core event's terms -> its canonical name */
	struct table builtins;	/* a name -> the struct entry of a built-in formula */
	struct table loaded;	/* likewise, for the user's */
	ARRAY(const struct metric *) order;
	struct table definitions; /* a name in lower case -> what a pmu-events file says of it */
	struct table latencies;	  /* an event -> its mean retire latency */
	size_t formula_bytes;
};

/* Copies the event, unless one of its name is there already. */
void catalog_add_event(struct catalog *catalog, const struct catalog_event *event);

/* The kernel's name for a kind of PMU, from one in a vendor's file: "iMC" is "uncore_imc". */
const char *catalog_pmu_kind(struct catalog *catalog, const char *unit);

/* For each text that is expanded or parsed. It fails once they come to too much in all. */
int catalog_count_formula(struct catalog *catalog, const char *formula, struct error *err);

/* In lower case, and without "tma_". */
const char *catalog_metric_name(struct catalog *catalog, const char *spelling);

static inline void *find_named(const struct table *table, const char *name)
{
	return table_find(table, name, strlen(name));
}

#define get_named(table, name, type) ((type *)table_get(table, name, strlen(name), sizeof(type)))
