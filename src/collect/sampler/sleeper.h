/* Looking at a sleeping thread from outside, without stopping or waking it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/error.h"
#include "symbols/registers.h"

#define SLEEPER_KERNEL_CALLS_BYTES 1024

/* Whether the thread is asleep. If so, *switches is how often it has left a CPU. */
bool sleeper_asleep(pid_t pid, pid_t tid, uint64_t *switches);

/* Of the registers that unwinding needs, the kernel shows little but SP and PC. */
int sleeper_registers(pid_t pid, pid_t tid, struct registers *registers);

/* Says why its registers or its stack were refused. */
void sleeper_explain_refusal(pid_t pid, struct error *why);

/* Names, innermost first, each after a space. Without root there is at most the one that sleeps. */
void sleeper_kernel_calls(pid_t pid, pid_t tid, char calls[SLEEPER_KERNEL_CALLS_BYTES]);
