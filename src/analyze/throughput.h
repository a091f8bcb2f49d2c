/* The few figures that sum up a run, whatever counted them. Each is NAN if nothing did. */
#pragma once

#include "analyze/report.h"

struct throughput {
	double rx_pps;	 /* that reached software */
	double lost_pps; /* before that */
	double calls_per_s;
	double slow_calls_per_s;
	double cpus; /* in use by the program */
	double ipc;
};

struct throughput throughput_of(const struct report *report);

/* Its pollers, or else the CPUs that serve a queue, or else its busy threads; at least 1. */
size_t working_cores(const struct report *report);
