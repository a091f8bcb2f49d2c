/*
 * A made-up recording of a DPDK program, with every kind of event that a long one has much of.
 * Three threads in four poll, and the rest make timed calls and sleep. Traffic is light, heavy, too
 * much and heavy again, by turns. Records come late and out of order, as real ones do.
 */
#pragma once

#include "recording/writer.h"

#define FORWARDER_FIRST_TID 1000

struct forwarder_plan {
	unsigned threads, hz, seconds;
	unsigned paths;	   /* of calls, each ending on 16 instructions */
	double slow_per_s; /* slow calls or gaps of each thread */
	unsigned short seed;
};

int forwarder_write(struct writer *writer, struct forwarder_plan plan, struct error *err);
