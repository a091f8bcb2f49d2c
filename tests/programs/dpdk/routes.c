/* A control thread that updates routes twenty times a second, under a lock that pollers need. */
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include <rte_cycles.h>
#include <rte_spinlock.h>

#include "forward.h"

#define PAUSE_US 50000

static rte_spinlock_t spin_lock = RTE_SPINLOCK_INITIALIZER;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static inline __attribute__((always_inline)) void hold_lock(uint64_t cycles)
{
	bool sleeps = settings.routes_mutex;

	if (sleeps)
		pthread_mutex_lock(&mutex);
	else
		rte_spinlock_lock(&spin_lock);
	for (uint64_t end = cycles ? rte_rdtsc() + cycles : 0; end && rte_rdtsc() < end;)
		continue;
	if (sleeps)
		pthread_mutex_unlock(&mutex);
	else
		rte_spinlock_unlock(&spin_lock);
}

void look_up_routes(void)
{
	hold_lock(0);
}

static __attribute__((noinline)) void update_routes(void)
{
	hold_lock(settings.routes_us * rte_get_tsc_hz() / US_PER_S);
}

static void *run_control(void *argument)
{
	pthread_setname_np(pthread_self(), "control");
	while (usleep(PAUSE_US) == 0)
		update_routes();
	return argument;
}

void routes_start(const char *microseconds)
{
	pthread_t thread;

	settings.routes_us = (int)strtol(microseconds, NULL, 10);
	pthread_create(&thread, NULL, run_control, NULL);
}
