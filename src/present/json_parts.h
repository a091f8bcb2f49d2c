/* What the sections of the JSON report are built with. */
#pragma once

#include <jansson.h>

#include "analyze/throughput.h"
#include "verdict/verdict.h"

struct gap;

/* Each leaves out what was not measured: NULL, empty text, NAN, or a count of 0. */
void put_text(json_t *object, const char *key, const char *text);
void put_known_text(json_t *object, const char *key, const char *text);
void put_known_count(json_t *object, const char *key, uint64_t count);
void put_figure(json_t *object, const char *key, double value);
void put_rounded(json_t *object, const char *key, double count);

void put_count(json_t *object, const char *key, uint64_t count);
void put_flag(json_t *object, const char *key, bool flag);
void push_text(json_t *array, const char *text);

/* Each returns the new value, which its parent owns. */
json_t *put_object(json_t *object, const char *key);
json_t *put_array(json_t *object, const char *key);
json_t *push_object(json_t *array);

/* Prints the object, and frees it. */
void json_write(FILE *out, json_t *root);

/* The next item of a series, with its time. */
json_t *push_interval(json_t *intervals, uint64_t start_ns);

void json_put_throughput(json_t *object, const struct throughput *figures);
void json_put_verdict(json_t *root, const struct finding *decisive);
/* A slow interval's cause, and the kernel's events since its start. */
void put_attribution(json_t *object, const struct attribution *why, uint64_t start_ns);
void put_cause_event(json_t *object, const struct cause_event *event);
void put_cause_totals(json_t *object, const cause_totals *totals);

void json_put_abilities(json_t *root, const struct report *report);
void json_put_setup(json_t *root, const struct report *report);
void json_put_phases(json_t *root, const struct verdict *verdict);
void json_put_scaling(json_t *root, const struct report *report, const struct verdict *verdict);
void json_put_profile(json_t *root, const struct report *report);
void json_put_functions(json_t *object, const struct profile *profile, const struct report *report);
void json_put_events(json_t *root, const struct report *report);
void json_put_annotation(json_t *root, const struct report *report);
void json_put_waits(json_t *root, const struct report *report);
void json_put_memory(json_t *root, const struct report *report);
void json_put_threads(json_t *root, const struct report *report);
void json_put_cpu(json_t *root, const struct report *report);
void json_put_pci(json_t *root, const struct report *report);
void json_put_pipelines(json_t *dpdk, const struct report *report);
void json_put_io(json_t *root, const struct report *report);
void json_put_calls(json_t *root, const struct report *report);
void json_put_outlier(json_t *object, const struct report *report,
		      const struct timed_function *function, const struct outlier *outlier);
void json_put_gap(json_t *object, const struct report *report, const struct gap *gap);
void json_put_gaps(json_t *root, const struct report *report);
void json_put_nics(json_t *root, const struct report *report);
void json_put_dpdk(json_t *root, const struct report *report);
void json_put_bounds(json_t *object, const char *key, struct bounds bounds);
void json_put_headroom(json_t *object, const struct headroom *headroom);
void json_put_move_loads(json_t *object, const struct move_loads *loads);
/* Adds to the object's intervals, which must be there already. */
void json_put_headroom_series(json_t *object, const headroom_series *series);
void json_put_squeeze(json_t *root, const struct report *report);
void json_put_dpdk_program(json_t *object, const struct dpdk_program *program);
void json_put_processes(json_t *root, const struct report *report);
void json_put_census(json_t *root, const struct report *report);
void json_put_napi(json_t *root, const struct report *report);
