/*
 * Telling from its system calls when a new program has been loaded. A breakpoint at its entry point
 * would be simpler, but would kill it if we died meanwhile.
 *
 * The dynamic loader relocates the executable last, and then makes part of it read-only. With no
 * such part, or no loader, the sign is that libc has set up the first thread.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct loading {
	bool is_dynamic;
	uint64_t read_only_page; /* 0 if there is none */
	bool is_in_last_call;
};

/* The process is our tracee, and has just called exec. */
void loading_begin(struct loading *loading, pid_t pid);

/* It has stopped on its way into or out of a system call. */
bool loading_is_done(struct loading *loading, pid_t pid);
