/* Whether a queue is worth moving from the most loaded core to another. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct report;

struct move_loads {
	double queue_pct; /* 0 until a move is found */
	double from_pct;  /* these two are the cores' loads afterwards */
	double to_pct;
};

/* Different CPUs of one socket, since packets that cross to another cost more. */
bool move_is_possible(const struct report *report, uint64_t from_cpu, uint64_t to_cpu);

/* Replaces *best, and returns true, if this move is worth making and is better. */
bool move_weigh(struct move_loads *best, double queue_pct, double from_pct, double to_pct);
