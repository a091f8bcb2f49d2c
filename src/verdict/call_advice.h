/* What to do about each cause of slow calls, given how this machine is really set up. */
#pragma once

#include "verdict/rules.h"

/* function is NULL for gaps between polls. */
const char *call_advice(struct verdict *verdict, const struct report *report,
			const struct timed_function *function, const struct cause_total *total);
