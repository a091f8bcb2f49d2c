/*
 * The longest slow calls of each function and the longest gaps, each with the records that explain
 * it. The longest of a whole are among the longest of its parts, so these merge too.
 */
#pragma once

#include "base/table.h"
#include "recording/reader.h"

struct incident_key {
	uint64_t tid, time_ns, span_ns;
};

/* Zeroed, it is empty. */
struct incidents {
	struct table all;
	struct table rankings;
	uint64_t view; /* the last, whose kernel events follow it */
	struct incident_key viewed;
};

/* Whether incidents_add() takes it. */
bool incidents_take_type(uint64_t type);

/* What explains an incident must come after it, as sources put them. wants may be NULL. */
void incidents_add(struct incidents *incidents, const struct record *record, thread_test *wants,
		   void *context);

/* Visits the records in an order that incidents_add() takes, and frees them. visit may be NULL. */
void incidents_drain(struct incidents *incidents, record_visitor *visit, void *context);
