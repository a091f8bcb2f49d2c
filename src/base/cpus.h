/* Sets of CPUs and the kernel's "0-3,8" notation for them. */
#pragma once

#include <sched.h>
#include <stdbool.h>

#include "base/error.h"

int cpus_parse(cpu_set_t *cpus, const char *list, struct error *err);

/* The caller frees the text. */
char *cpus_format(const cpu_set_t *cpus);

int cpus_online(cpu_set_t *cpus, struct error *err);

/* Reads one of the kernel's lists. False if it is not there; one that is blank has no CPUs. */
bool cpus_read(cpu_set_t *cpus, const char *path, ...) __attribute__((format(printf, 2, 3)));

/* Where the interrupt is delivered or, if the kernel does not say, may be. False if nowhere. */
bool cpus_of_irq(cpu_set_t *cpus, long irq);

/* The lowest, or CPU_SETSIZE if there is none. */
int cpus_first(const cpu_set_t *cpus);
