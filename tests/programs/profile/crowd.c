/*
 * crowd THREADS MS: a program to attach to. It parks that many threads and prints "ready". On a
 * line of input, an old thread works for MS, then a new thread, then a new process, and it exits.
 */
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "burn.h"

#define STACK_BYTES ((size_t)256 * 1024)

static double ms;
static sem_t go;

PLANTED static void *parked(void *unused)
{
	pause();
	return unused;
}

PLANTED static void *in_old_thread(void *unused)
{
	sem_wait(&go);
	burn(ms);
	return unused;
}

PLANTED static void *in_new_thread(void *unused)
{
	burn(ms);
	return unused;
}

PLANTED static void in_new_process(void)
{
	burn(ms);
}

static pthread_t start(void *(*run)(void *))
{
	pthread_attr_t small;
	pthread_t thread;

	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, STACK_BYTES);
	if (pthread_create(&thread, &small, run, NULL))
		exit(1);
	return thread;
}

int main(int argc, char **argv)
{
	if (argc != 3)
		return 2;
	prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
	ms = strtod(argv[2], NULL);
	sem_init(&go, 0, 0);
	for (long count = strtol(argv[1], NULL, 10); count > 0; count--)
		start(parked);

	pthread_t old = start(in_old_thread);

	puts("ready");
	fflush(stdout);
	getchar();

	sem_post(&go);
	pthread_join(old, NULL);
	pthread_join(start(in_new_thread), NULL);
	if (fork() == 0)
		in_new_process();
	wait(NULL);
	return 0;
}
