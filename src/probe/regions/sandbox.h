/* Whether seccomp would let a process make the system calls that timing its regions needs. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

/* Stops one thread for a moment if there are filters to read, and none otherwise. */
int sandbox_check(pid_t pid, struct error *err);
