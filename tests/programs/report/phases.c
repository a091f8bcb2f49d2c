/*
 * phases SECONDS [NAME]: the main thread computes for that long and then sleeps for as long.
 * A second thread, called NAME, sleeps throughout, waking to hop between its CPUs.
 */
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static volatile unsigned long sink;

static double now_s(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec + now.tv_nsec / 1e9;
}

__attribute__((noinline)) static void crunch(void)
{
	for (int i = 0; i < 100000; i++)
		sink += i;
}

__attribute__((noinline)) static void compute_phase(double seconds)
{
	for (double end = now_s() + seconds; now_s() < end;)
		crunch();
}

static void *hop(void *name)
{
	cpu_set_t allowed, one;

	pthread_setname_np(pthread_self(), name);
	sched_getaffinity(0, sizeof(allowed), &allowed);
	for (int cpu = 0;; cpu = (cpu + 1) % CPU_SETSIZE) {
		if (!CPU_ISSET(cpu, &allowed))
			continue;
		CPU_ZERO(&one);
		CPU_SET(cpu, &one);
		sched_setaffinity(0, sizeof(one), &one);
		usleep(20000);
	}
	return NULL;
}

int main(int argc, char **argv)
{
	double seconds = argc > 1 ? strtod(argv[1], NULL) : 1;
	pthread_t thread;

	pthread_create(&thread, NULL, hop, argc > 2 ? argv[2] : "hopper");
	compute_phase(seconds);
	usleep((useconds_t)(seconds * 1e6));
	return 0;
}
