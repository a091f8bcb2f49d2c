/* Causes in words, for slow calls and late polls alike. Each completes "Five of them ...". */
#pragma once

#include "verdict/rules.h"

const char *cause_phrase(enum cause cause);

/* With the culprit. function is NULL for gaps between polls. */
const char *say_cause(struct verdict *verdict, const struct timed_function *function,
		      const struct cause_total *total);
