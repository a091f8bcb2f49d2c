/* Workers that could run side by side, but for a lock that is held across a sleep. */
#include <pthread.h>
#include <unistd.h>

#include "scenario.h"

#define WORKER_COUNT 4
#define FLUSH_US 10000

static pthread_mutex_t log_lock = PTHREAD_MUTEX_INITIALIZER;

/* Counting after the sleep keeps demo_flush_log on the stack during it. */
static volatile unsigned long flushes;

DEMO_FUNCTION void demo_flush_log(void)
{
	usleep(FLUSH_US);
	flushes++;
}

DEMO_FUNCTION void *demo_serve_requests(void *unused)
{
	(void)unused;
	pthread_setname_np(pthread_self(), "worker");
	for (;;) {
		pthread_mutex_lock(&log_lock);
		demo_flush_log();
		pthread_mutex_unlock(&log_lock);
	}
	return NULL;
}

int demo_lock_wait(void)
{
	for (int worker = 1; worker < WORKER_COUNT; worker++) {
		pthread_t thread;
		int code = pthread_create(&thread, NULL, demo_serve_requests, NULL);

		if (code)
			return code;
	}
	demo_serve_requests(NULL);
	return 0;
}
