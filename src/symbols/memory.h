/* Reading another process's memory, which does not stop it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/uio.h>

/* Fails unless it can read all of it. */
static inline bool memory_read(pid_t pid, uint64_t address, void *buffer, size_t size)
{
	struct iovec local = { buffer, size };
	struct iovec remote = { (void *)address, size };

	return process_vm_readv(pid, &local, 1, &remote, 1, 0) == (ssize_t)size;
}
