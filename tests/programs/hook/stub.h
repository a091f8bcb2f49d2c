#pragma once

#include "probe/patch/hook.h"

/* Exact only while one thread calls. */
struct stub_data {
	struct hook_shared shared;
	uint64_t ticks;
	uint64_t calls[HOOK_SITES_MAX];
};
