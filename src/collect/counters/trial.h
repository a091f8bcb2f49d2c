/*
 * Trying counters on a short loop of our own, since that a counter opens proves little. A group
 * can open and never find room, and hypervisors offer counters that stay at 0 or all count alike.
 */
#pragma once

#include "collect/counters/stock.h"

/* Moves to the stock's type of core. Returns false if we may run on none, and so try nothing. */
bool trial_enter(const struct stock *stock, cpu_set_t *usual_cpus);
void trial_leave(const struct stock *stock, const cpu_set_t *usual_cpus);

/* Refuses the stock if cycles and instructions cannot be believed. */
void trial_of_basics(struct stock *stock);

/*
 * Whether each group runs, beside the pinned ones and `guests` more pinned events. If one does
 * not, any of its events that does not run even alone becomes unusable, and *blamed says so.
 */
bool trial_of_plan(struct stock *stock, const struct group_plan *plan, const plan_events *guests,
		   bool *blamed);

/* After that, makes level 1's own events unusable if they all counted the same. */
bool trial_believes(const plan_events *level_1, struct error *why);
