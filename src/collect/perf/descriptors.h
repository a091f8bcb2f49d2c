/*
 * Sharing out the limit on open files, which the events of a large machine can use up. Events never
 * get the last descriptors, since /proc and files of symbols need those, and the profile comes
 * before any other event.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Raises the limit as far as is allowed, and returns it. */
size_t perf_raise_descriptor_limit(void);

/* Keeps so many from all events, until it is called with 0. */
void perf_promise_descriptors(size_t count);

/* How many the profile's main event may take now: those that are free, up to half of the limit. */
size_t perf_claim_descriptors(void);

/* Whether an event that has just got this descriptor leaves enough. */
bool perf_may_keep_descriptor(int fd);
