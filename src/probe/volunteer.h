/* Which of a process's threads will least mind being stopped. */
#pragma once

#include <sys/types.h>

/* Returns a thread's id, or 0 if none is alive. A busy one is chosen only if there is no other. */
pid_t volunteer_choose(pid_t pid);
