/*
 * The built-in demos: small real workloads, each with one planted problem. They run in a process
 * of their own, and whystall knows no more about them than about any other program.
 */
#pragma once

#include <stddef.h>

/*
 * Marks a function that a report should name. Call it demo_something: those are exported, so
 * their names survive stripping.
 */
#define DEMO_FUNCTION __attribute__((noinline))

struct scenario {
	const char *name;
	const char *summary; /* a few words, for the list */
	const char *planted; /* the problem and what to look for, in lines of up to 80 columns */

	const char *call; /* the function to time; NULL to sample instead */

	/* Runs until the process is ended. Returns only if it cannot start, with an errno. */
	int (*run)(void);
};

extern const struct scenario scenarios[];
extern const size_t scenario_count;

int demo_cold_call(void);
int demo_hot_function(void);
int demo_lock_wait(void);
int demo_noisy_neighbour(void);
int demo_rare_work(void);
