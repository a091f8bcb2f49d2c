/* The kernel's limit on a user's rings: perf_event_mlock_kb for each CPU, then RLIMIT_MEMLOCK. */
#include <pthread.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "scripted.h"

#define BYTES_PER_CPU ((size_t)516 * 1024)
#define MAX_RINGS 8192

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
	const void *address;
	size_t bytes;
} rings[MAX_RINGS];
static size_t count;
static _Atomic size_t total_bytes;

bool ring_can_be_locked(size_t bytes)
{
	size_t free_bytes = CPU_COUNT(&script.cpus) * BYTES_PER_CPU;
	struct rlimit limit;

	getrlimit(RLIMIT_MEMLOCK, &limit);
	return script.privileged || total_bytes + bytes <= free_bytes ||
	       total_bytes + bytes - free_bytes <= limit.rlim_cur;
}

void ring_locked(const void *address, size_t bytes)
{
	pthread_mutex_lock(&lock);
	if (count == MAX_RINGS)
		abort();
	rings[count].address = address;
	rings[count++].bytes = bytes;
	total_bytes += bytes;
	pthread_mutex_unlock(&lock);
}

void ring_unlocked(const void *address)
{
	if (!total_bytes)
		return;
	pthread_mutex_lock(&lock);
	for (size_t i = 0; i < count; i++) {
		if (rings[i].address != address)
			continue;
		total_bytes -= rings[i].bytes;
		rings[i] = rings[--count];
	}
	pthread_mutex_unlock(&lock);
}
