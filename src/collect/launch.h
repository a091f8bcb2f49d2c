/* Starting a program in two steps, so that measuring is ready before its first instruction. */
#pragma once

#include <signal.h>
#include <sys/types.h>

#include "base/error.h"

struct launch {
	pid_t pid; /* 0 before the start and once reaped */
	int socket;
	const char *program;
};

/* Forks a child that waits. It will run with this signal mask. Call before starting threads. */
int launch_hold(struct launch *launch, char *const *command, const sigset_t *mask,
		struct error *err);

/* Lets it exec. */
void launch_release(struct launch *launch);

/* Waits for the exec, and returns its negative errno if it fails. */
int launch_confirm(struct launch *launch, struct error *err);

/* Waits for its end and returns its status as a shell would. A held child ends without running. */
int launch_reap(struct launch *launch);
