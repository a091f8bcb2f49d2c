/* Whether events fall on a beat. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/array.h"

typedef ARRAY(uint64_t) time_list;

void time_list_sort(time_list *times);

struct beat {
	double period_ns; /* 0 if there is none */
	size_t events;	  /* on the beat, beyond what chance would put there */
};

/* Tests a known period, and if it holds, takes its events out of the list. times are sorted. */
struct beat beat_take(time_list *times, double period_ns);

/* Looks for any period of at least least_period_ns. */
struct beat beat_find(const time_list *times, double least_period_ns);
