/* Words for a core's load, which pollers and CPUs that receive share. */
#pragma once

#include "verdict/rules.h"

bool has_little_room(const struct headroom *headroom);

/* What all the pollers receive. */
double polled_pps(const struct dpdk *dpdk);

/* "42% load (37 to 48%)". */
const char *say_load(struct verdict *verdict, const struct headroom *headroom);

/* A sentence, after a space, on how many such cores a rate needs. Empty if that is unknown. */
const char *say_cores_needed(struct verdict *verdict, const struct headroom *headroom, double pps);

/*
 * Sentences, before a space, on how far a rate can grow alike on every queue until the busiest core
 * is full. Empty if that is unknown.
 */
const char *say_room(struct verdict *verdict, const struct headroom *busiest, double pps);

void add_cost_evidence(struct finding *finding, const struct headroom *headroom);
