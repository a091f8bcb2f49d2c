/* Tells a wait for a cgroup's next period from a wait for another task. */
#pragma once

#include "collect/kernel/history.h"
#include "collect/quota.h"

#define THROTTLE_READINGS 64

struct throttle_reading {
	uint64_t time_ns;
	struct throttling total;
};

/* A zeroed one knows of no quota. */
struct throttle {
	struct quota quota;
	struct throttle_reading readings[THROTTLE_READINGS]; /* a ring */
	size_t count;
};

void throttle_add_reading(struct throttle *throttle, struct throttle_reading reading);

/* Makes a KERNEL_PREEMPTED event KERNEL_THROTTLED if that is what it was. */
void throttle_judge(const struct throttle *throttle, struct past_event *event);
