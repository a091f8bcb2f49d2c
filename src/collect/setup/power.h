/* How a CPU saves power. Reading this interrupts no CPU, as reading its frequency would. */
#pragma once

#include <stdbool.h>

#include "base/array.h"

#define POWER_NAME_BYTES 32

struct idle_state {
	char name[POWER_NAME_BYTES];
	long exit_us;
};

/* Text that is not known is empty. */
struct power {
	char governor[POWER_NAME_BYTES];
	char driver[POWER_NAME_BYTES];
	bool knows_idle_states;
	ARRAY(struct idle_state) idle_states; /* those that it may enter, the deepest last */
};

void power_read(struct power *power, int cpu);
void power_free(struct power *power);
