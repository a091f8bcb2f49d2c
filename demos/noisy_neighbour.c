/* A thread that must never stop polling, and another that wants the same CPU all the time. */
#include <errno.h>
#include <pthread.h>
#include <sched.h>

#include "scenario.h"

static volatile unsigned long polls;
static volatile unsigned long rows_crunched;

DEMO_FUNCTION void demo_poll_queue(void)
{
	pthread_setname_np(pthread_self(), "poller");
	for (;;)
		polls++;
}

DEMO_FUNCTION void *demo_crunch_rows(void *unused)
{
	(void)unused;
	pthread_setname_np(pthread_self(), "batch-job");
	for (;;)
		rows_crunched++;
	return NULL;
}

static int pin_to_this_cpu(void)
{
	cpu_set_t cpus = { 0 };
	int cpu = sched_getcpu();

	if (cpu < 0)
		return errno;
	CPU_SET(cpu, &cpus);
	return pthread_setaffinity_np(pthread_self(), sizeof(cpus), &cpus);
}

int demo_noisy_neighbour(void)
{
	pthread_t neighbour;
	int code = pin_to_this_cpu();

	if (code)
		return code;
	/* A new thread inherits the pinning. */
	code = pthread_create(&neighbour, NULL, demo_crunch_rows, NULL);
	if (code)
		return code;
	demo_poll_queue();
	return 0;
}
