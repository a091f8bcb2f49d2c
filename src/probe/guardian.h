/* A process that outlives us just long enough to clean up. */
#pragma once

#include <stddef.h>
#include <sys/types.h>

#include "base/error.h"

#define GUARDIAN_NAME "whystall-guard"

/* A zeroed guardian is not running. */
struct guardian {
	pid_t pid;
};

/*
 * Forks a child that calls clean_up() when we die, and returns once only a SIGKILL aimed at that
 * child or its cgroup can stop it. It keeps just the listed descriptors. Other threads may hold
 * locks at the fork, so clean_up() must keep to what is safe in a signal handler.
 */
int guardian_start(struct guardian *guardian, void (*clean_up)(void *context), void *context,
		   const int *kept_fds, size_t kept_count, struct error *err);

/* Ends it without calling clean_up(), and reaps it. */
void guardian_dismiss(struct guardian *guardian);
