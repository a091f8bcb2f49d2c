/* thief CPU TAKE_US PERIOD_MS: takes that CPU from any ordinary task, until it is killed. */
#include <sched.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static int64_t now_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

int main(int argc, char **argv)
{
	cpu_set_t cpus;

	if (argc != 4)
		return EXIT_FAILURE;

	long take_us = strtol(argv[2], NULL, 10), period_us = 1000 * strtol(argv[3], NULL, 10);

	CPU_ZERO(&cpus);
	CPU_SET(strtol(argv[1], NULL, 10), &cpus);
	if (sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 }) < 0 ||
	    sched_setaffinity(0, sizeof(cpus), &cpus) < 0)
		return EXIT_FAILURE;
	puts("ready");
	fflush(stdout);
	for (int64_t start_us = now_us();;) {
		usleep(period_us - (now_us() - start_us) % period_us);
		for (int64_t end_us = now_us() + take_us; now_us() < end_us;)
			continue;
	}
}
