/*
 * Another process's memory. It is bound to the address space that the process had when it was
 * opened: after an exit or an exec every call fails with -ESRCH, whoever has the pid by then.
 * Reading and writing allocate nothing, so a guardian may do both.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/error.h"

struct memory {
	pid_t pid;
	int fd;
};

/* Refuses, with cause and remedy, a process that we may not trace or that is not 64-bit. */
int memory_open(struct memory *memory, pid_t pid, struct error *err);

/* Accepts one that failed to open, or is closed already. */
void memory_close(struct memory *memory);

/* All or nothing: returns 0, -EFAULT or -ESRCH. */
int memory_read(const struct memory *memory, uint64_t address, void *buffer, size_t bytes);

bool memory_holds(const struct memory *memory, uint64_t address, const void *expected,
		  size_t bytes);

/* One aligned word, which a running thread sees whole. Also -EINVAL if it is not aligned. */
int memory_write_word(const struct memory *memory, uint64_t address, uint64_t value);

/* The same, only if the word is as expected. The process may change it in between. */
void memory_replace_word(const struct memory *memory, uint64_t address, uint64_t expected,
			 uint64_t value);

/* Even where the process itself may not write. No thread may be running those bytes. */
int memory_write_code(const struct memory *memory, uint64_t address, const void *code, size_t bytes,
		      struct error *err);

bool memory_is_gone(const struct memory *memory);

/* Puts into words what -ESRCH means here, and returns it. */
int memory_gone(const struct memory *memory, struct error *err);
