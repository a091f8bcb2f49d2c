/* The names of counter events, as perf spells them. */
#pragma once

#include <stdint.h>

#include "base/error.h"

/* As in struct perf_event_attr. */
struct event_code {
	uint32_t type;
	uint64_t config;
};

/* Takes a generic name, such as cycles, faults or dTLB-load-misses, or rNNNN in hexadecimal. */
int event_parse(struct event_code *code, const char *name, struct error *err);

/* The name of a generic hardware or software event, or NULL. */
const char *event_generic_name(struct event_code code);
