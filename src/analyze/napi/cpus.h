/* Which CPUs serve a queue, and whether they have time to spare. */
#pragma once

#include "analyze/napi/napi.h"

void napi_cpu_add_time(struct napi_cpu *cpu, const struct record *record,
		       const struct timeline *timeline);

/* Fills in each CPU's state and the figures for all of them, once every record has been added. */
void napi_judge_cpus(struct napi *napi);
