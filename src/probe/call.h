/* A system call for the target to make. */
#pragma once

#include <stdint.h>

/* In a call that is only planned, an argument that depends on the calls before it. */
#define CALL_UNKNOWN UINT64_C(0x8000dead8000dead)

struct call {
	const char *name;
	int number;
	uint64_t args[6];
};

#define CALL(function, ...) ((struct call){ #function, SYS_##function, { __VA_ARGS__ } })
