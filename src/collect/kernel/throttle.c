/*
 * A throttled thread leaves the CPU just as a preempted one does, and no tracepoint says which.
 * The cgroup counts its throttling, though. If that rose while the thread was away, and the CPU
 * was left idle with the thread still runnable, there is no other explanation. If another task
 * took the CPU, or we cannot see, the wait must at least be about as long as the cgroup's were.
 */
#include "collect/kernel/throttle.h"

#include <sys/param.h>

/* The cgroup's time is a sum over CPUs, so one thread's wait can be a part of it. */
#define LEAST_PART 8

void throttle_add_reading(struct throttle *throttle, struct throttle_reading reading)
{
	throttle->readings[throttle->count++ % THROTTLE_READINGS] = reading;
}

/* Between the readings on either side of the event. */
static struct throttling throttling_around(const struct throttle *throttle,
					   const struct past_event *event)
{
	const struct throttling *before = NULL, *after = NULL;

	for (size_t age = 1; age <= MIN(throttle->count, THROTTLE_READINGS); age++) {
		const struct throttle_reading *reading =
			&throttle->readings[(throttle->count - age) % THROTTLE_READINGS];

		before = &reading->total;
		if (reading->time_ns >= event->end_ns)
			after = before;
		if (reading->time_ns <= event->start_ns)
			break;
	}
	if (!after || after->ns <= before->ns || after->periods < before->periods)
		return (struct throttling){ 0 };
	return (struct throttling){ .periods = after->periods - before->periods,
				    .ns = after->ns - before->ns };
}

void throttle_judge(const struct throttle *throttle, struct past_event *event)
{
	if (event->kind != KERNEL_PREEMPTED)
		return;

	struct throttling around = throttling_around(throttle, event);
	uint64_t mean_ns = around.ns / MAX(around.periods, 1);

	if (around.ns < event->own_ns / 2 || !around.ns)
		return;
	if (!event->left_cpu_idle && event->own_ns < mean_ns / LEAST_PART)
		return;
	event->kind = KERNEL_THROTTLED;
	if (!event->left_cpu_idle)
		event->flags |= KERNEL_EVENT_INFERRED;
}
