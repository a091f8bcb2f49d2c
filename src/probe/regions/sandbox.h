/* Whether seccomp would let a process make the system calls that timing its regions needs. */
#pragma once

#include "probe/memory.h"

/* Stops one thread for a moment if there are filters to read, and none otherwise. */
int sandbox_check(const struct memory *memory, struct error *err);
