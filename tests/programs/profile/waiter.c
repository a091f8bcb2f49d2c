/*
 * waiter MS: for that long, one thread waits for a lock. Its holder naps meanwhile, three quarters
 * of the time under one caller and then under another, with the same registers in both.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "burn.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

PLANTED static void wait_for_lock(void)
{
	pthread_mutex_lock(&lock);
	NO_TAIL_CALL();
}

PLANTED static void *contender(void *unused)
{
	wait_for_lock();
	return unused;
}

PLANTED static void nap(long ms)
{
	usleep(ms * 1000);
	NO_TAIL_CALL();
}

PLANTED static void long_wait(long ms)
{
	nap(ms * 3 / 4);
	NO_TAIL_CALL();
}

PLANTED static void short_wait(long ms)
{
	nap(ms / 4);
	NO_TAIL_CALL();
}

int main(int argc, char **argv)
{
	pthread_t thread;

	if (argc != 2)
		return 2;

	long ms = strtol(argv[1], NULL, 10);

	prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
	pthread_mutex_lock(&lock);
	pthread_create(&thread, NULL, contender, NULL);
	puts("ready");
	fflush(stdout);
	long_wait(ms);
	short_wait(ms);
	return 0;
}
