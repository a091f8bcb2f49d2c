/*
 * A preloaded library that gives `whystall record -p` more samples than this machine can take.
 *
 * whystall gets rings of plain memory in place of the kernel's. A child process plays the kernel:
 * it first passes on the target's real records and keeps the samples, then stops the target and
 * writes those samples again and again, with new times, over all the rings. It needs the variable
 *
 *     REPLAY="CPUS CAPTURED SAMPLES_PER_S SECONDS [throttled]"
 *
 * where CPUS is as many as /sys shows. On standard output it prints "replaying", and at the end how
 * many samples it offered in all, and how many a second while replaying. With the last word, the
 * event is throttled from each sample to the next.
 */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MAX_RINGS 1024

struct ring {
	struct perf_event_mmap_page *page;
	uint64_t bytes;
	int real_fd, bell_fd;
	uint64_t woken_at, lost;
};

struct replay {
	int cpus;
	size_t captured;
	double per_s, seconds;
	bool is_throttled;
	struct ring rings[MAX_RINGS];
};

_Noreturn void play_kernel(struct replay *replay);
