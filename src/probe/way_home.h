/*
 * The code that a borrowed thread runs, with everything that it needs to get back to where it was.
 * way_home_code.S explains it.
 */
#pragma once

#define WAY_HOME_CODE_BYTES 128

/* Entry points. Each makes the system call that the registers describe, and then goes home. */
#define WAY_HOME_OPEN 0 /* for a call that returns a descriptor, to be closed on the way */
#define WAY_HOME_CALL 6
#define WAY_HOME_RETURN 8 /* makes no call */

#ifndef __ASSEMBLER__

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "probe/memory.h"

struct way_home {
	uint8_t code[WAY_HOME_CODE_BYTES];
	uint64_t rax, rbx, rcx, rdx, rsi, rdi, r8, r9, r10, r11, rip;
	uint64_t signal_mask;
	char text[32]; /* for a call that takes a string */
};

extern const uint8_t way_home_code[WAY_HOME_CODE_BYTES];

/* Room for one in the padding after the target's code, and what the padding holds. */
struct way_home_site {
	uint64_t address;
	struct way_home padding;
};

/* Only one whystall at a time may look for a site and use it. */
int way_home_find_site(struct way_home_site *site, const struct memory *memory, struct error *err);

/* The thread must be our tracee, and stopped. Each returns 0 or a negative errno. */
int way_home_lay(const struct way_home_site *site, pid_t tid, const struct way_home *way);
int way_home_clear(const struct way_home_site *site, pid_t tid);

#endif
