/*
 * swarm MS: keeps creating threads until a line of input comes, so that some are born in the middle
 * of an attach. Then each works for MS in turn.
 */
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>

#include "burn.h"

#define FIRST_THREADS 50
#define MAX_THREADS 400

static double ms;
static sem_t turn;

PLANTED static void *in_turn(void *unused)
{
	sem_wait(&turn);
	burn(ms);
	sem_post(&turn);
	return unused;
}

int main(int argc, char **argv)
{
	static pthread_t threads[MAX_THREADS];
	struct pollfd input = { .events = POLLIN };
	size_t count = 0;

	if (argc != 2)
		return 2;
	ms = strtod(argv[1], NULL);
	sem_init(&turn, 0, 0);
	while (count < MAX_THREADS && poll(&input, 1, count >= FIRST_THREADS) == 0) {
		if (pthread_create(&threads[count++], NULL, in_turn, NULL))
			return 1;
	}
	getchar();
	sem_post(&turn);
	while (count)
		pthread_join(threads[--count], NULL);
	return 0;
}
