/* libc keeps each thread's id near its thread pointer, where a stub can read it with one load. */
#pragma once

#include "probe/memory.h"

#define GLIBC_TID_OFFSET 0x2d0
#define MUSL_TID_OFFSET 0x30

/*
 * Returns the offset, having made sure that a stub can read there, or a negative errno. Unless the
 * libc is glibc this stops a thread briefly, and overwrites the word at scratch_address.
 */
int thread_id_offset(const struct memory *memory, uint64_t scratch_address, bool is_starting,
		     struct error *err);
