/*
 * Top-down from ordinary counters. The kernel's own top-down events cannot sample, and must be in
 * one large group; these can be taken a few at a time, each few beside the cycles.
 */
#pragma once

#include "hardware/catalog.h"

bool is_ordinary(struct catalog *catalog, const char *name);

/* What formulas know of this machine, when one thread is counted at a time. */
struct metric_facts ordinary_facts(void);

/* Appends the metric's events other than cycles. Adds none, and gives false, if it needs others. */
bool ordinary_events(struct catalog *catalog, const struct metric *metric, event_names *events);
