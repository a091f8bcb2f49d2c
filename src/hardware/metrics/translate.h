/* Turning the vendors' files into events, and into formulas that need nothing but a recording. */
#pragma once

#include <jansson.h>

#include "hardware/metrics/store.h"

/* Copies a formula, putting something else in place of each name. */
struct rewriter {
	struct catalog *catalog;
	/* `indexed` is Intel's a[0]: only the first of the units that count the event. */
	int (*replace)(struct rewriter *rewriter, const char *name, bool indexed);
	const void *context;
	struct error *err;
	ARRAY(char) text;
};

/* For replace(): text as it is, a name escaped, an event's canonical name, and another formula. */
int rewriter_put(struct rewriter *rewriter, const char *text);
int rewriter_put_name(struct rewriter *rewriter, const char *name);
int rewriter_put_event(struct rewriter *rewriter, const char *spelling);
int rewriter_put_formula(struct rewriter *rewriter, const char *formula);

/* The whole result, which the catalog owns, or NULL after an error. */
const char *rewrite(struct rewriter *rewriter, const char *formula);

/* Adds the metric, unless rewrite() failed on its formula or its threshold and left an error. */
int add_rewritten(struct catalog *catalog, const struct metric *metric, struct error *err);

/* Empty if the object has no such string. */
static inline const char *text_field(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key)) ?: "";
}

/* An event in either vendor's format. */
void vendor_event_add(struct catalog *catalog, const json_t *event);

/* The "Data" of a file of retire latencies, and the "Metrics" of a perfmon file. */
void perfmon_add_latencies(struct catalog *catalog, json_t *latencies);
int perfmon_add_metrics(struct catalog *catalog, const json_t *metrics, struct error *err);

/* Linux's metrics use each other, even across files, so define all before adding any. */
void linux_define_metric(struct catalog *catalog, const json_t *metric);
int linux_add_metric(struct catalog *catalog, const json_t *source, struct error *err);
