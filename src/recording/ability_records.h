/* The records of what a machine can measure, and how well. record.h has their rules. */
#pragma once

#include <stdint.h>

/* Description, keyed by what. */
struct ability_record {
	const char *what; /* a short noun phrase: "kernel stacks" */
	uint64_t available;
	const char *detail; /* what it gives, or else why it is not available */
	const char *remedy; /* how to unlock it, or more of it; may be empty */
};

enum test_outcome {
	TEST_SKIPPED = 0,
	TEST_PASSED = 1,
	TEST_FAILED = 2,
};

/* Description, keyed by name: a counter held against a loop whose answer is known. */
struct self_test_record {
	const char *name;
	uint64_t outcome;
	const char *unit; /* of the three figures: "a round" */
	double lowest;	  /* that passes */
	double highest;
	double measured; /* means nothing if it was skipped */
	const char *why; /* it was skipped */
};
