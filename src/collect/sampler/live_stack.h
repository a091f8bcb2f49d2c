/* Reading a thread's stack in its own process, which neither stops nor wakes it. */
#pragma once

#include <sys/types.h>

#include "symbols/unwind.h"

/* Reads up to where the memory ends. Returns the size or a negative errno. */
ssize_t live_stack_read(pid_t tid, uint64_t address, void *bytes, size_t size);

/* For a sample that ran out of stack: lets later ones be copied up to this address. */
void live_stack_reach(pid_t tid, const struct stack_copy *cut, uint64_t end);
