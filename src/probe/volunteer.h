/* Which of a process's threads will least mind being stopped. */
#pragma once

#include <stddef.h>
#include <sys/types.h>

/* Returns a thread's id, or 0 if none is alive. A poller is chosen only if there is no other. */
pid_t volunteer_choose(pid_t pid, const pid_t *pollers, size_t poller_count);
