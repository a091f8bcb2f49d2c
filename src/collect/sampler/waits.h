/* Where a program's threads sleep. */
#pragma once

#include "collect/sampler/tasks.h"

struct waits;

struct waits *waits_new(struct tasks *tasks, struct stacks *stacks);

/* Accepts NULL. */
void waits_free(struct waits *waits);

/* Looks at the next of these processes' threads, as many as a few milliseconds allow. */
void waits_observe(struct waits *waits, const pid_list *processes);

/* Takes a last look at every thread, to account for the time since the one before. */
void waits_conclude(struct waits *waits, const pid_list *processes);
