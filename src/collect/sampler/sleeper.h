/* Looking at a sleeping thread from outside, without stopping or waking it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/error.h"
#include "symbols/registers.h"

#define SLEEPER_MAX_KERNEL_CALLS 64

/* Whether the thread is asleep. If so, *switches is how often it has left a CPU. */
bool sleeper_asleep(pid_t pid, pid_t tid, uint64_t *switches);

/* Gives the stack pointer and the program counter, which are all that the kernel shows. */
int sleeper_registers(pid_t pid, pid_t tid, struct registers *registers);

/* Reads up to where the memory ends. Returns the size or a negative errno. */
ssize_t sleeper_read(pid_t tid, uint64_t address, void *bytes, size_t size);

/* Says why one of the two above was refused. */
void sleeper_explain_refusal(pid_t pid, struct error *why);

/* Innermost first. Root sees them all, and others at most the one that sleeps. */
struct kernel_calls {
	const char *names[SLEEPER_MAX_KERNEL_CALLS];
	size_t count;
	char text[4096];
};

void sleeper_kernel_calls(pid_t pid, pid_t tid, struct kernel_calls *calls);
