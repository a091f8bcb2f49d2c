/* The counts of probe/napi, for where BPF cannot run: made here from an event for every poll. */
#pragma once

#include "collect/source.h"
#include "probe/napi/probe.h"

struct traced;

int traced_open(struct traced **out, struct collection *collection, struct error *err);

/* Accepts NULL. */
void traced_close(struct traced *traced);

bool traced_sees(const struct traced *traced, enum xdp_fault fault);

/* Empties the kernel's rings, which at a high rate hold only milliseconds. */
void traced_drain(struct traced *traced);

void traced_read(struct traced *traced, const struct napi_visitor *visitor);
