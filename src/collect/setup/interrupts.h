/* Which devices' interrupts each CPU takes, from /proc/interrupts. */
#pragma once

#include <sched.h>
#include <stdbool.h>

#include "base/table.h"
#include "recording/writer.h"

/* Zeroed, it is ready. */
struct interrupts {
	struct table first_counts; /* by CPU and IRQ; one that is missing was 0 */
	uint64_t first_ns;
};

/* Describes those of the chosen CPUs, counted from the first call. False if the list is hidden. */
bool interrupts_describe(struct interrupts *interrupts, const cpu_set_t *chosen,
			 struct writer *writer);
void interrupts_free(struct interrupts *interrupts);
