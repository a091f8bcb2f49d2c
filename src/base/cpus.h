/* Sets of CPUs and the kernel's "0-3,8" notation for them. */
#pragma once

#include <sched.h>

#include "base/error.h"

int cpus_parse(cpu_set_t *cpus, const char *list, struct error *err);

/* The caller frees the text. */
char *cpus_format(const cpu_set_t *cpus);

int cpus_online(cpu_set_t *cpus, struct error *err);
