/*
 * planted CALLS [THREADS]: calls handle(index, 42), which is also the region `handling`, and sleeps
 * in each call whose index ends in 500. Each thread also makes 10 calls of each of the functions
 * below, in the ways that their names say. With THREADS, they wait for a line of input first.
 */
#include <pthread.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <whystall.h>

#define KEPT __attribute__((noinline, used, weak))
#define SLEEP_US 2000
#define ROUNDS 10

static pthread_barrier_t start;
static long calls;
static volatile long sink;

KEPT void handle(long index, long answer)
{
	WHYSTALL_BEGIN(handling);
	if (index % 1000 == 500)
		usleep(SLEEP_US);
	WHYSTALL_END(handling);
	sink = answer;
}

KEPT void recurses(long depth)
{
	if (depth > 1)
		recurses(depth - 1);
	sink = depth;
}

KEPT void jumps_out_half_the_time(jmp_buf out, long round)
{
	if (round % 2)
		longjmp(out, 1);
}

KEPT void tail_callee(long value)
{
	sink = value;
}

KEPT void ends_in_a_tail_call(long value)
{
	tail_callee(value + 1);
}

KEPT void run_round(long round)
{
	jmp_buf out;

	recurses(getenv("PLANTED_DEEP") ? 100 : 5);
	ends_in_a_tail_call(round);
	tail_callee(round);
	if (setjmp(out))
		usleep(SLEEP_US); /* no call may be charged with this */
	else
		jumps_out_half_the_time(out, round);
}

KEPT void *run(void *unused)
{
	pthread_barrier_wait(&start);
	for (long i = 0; i < calls; i++)
		handle(i, 42);
	for (long round = 0; round < ROUNDS; round++)
		run_round(round);
	return unused;
}

int main(int argc, char **argv)
{
	long others = argc > 2 ? atol(argv[2]) - 1 : 0;
	pthread_t *threads = calloc(others + 1, sizeof(*threads));

	calls = argc > 1 ? atol(argv[1]) : 0;
	pthread_barrier_init(&start, NULL, others + 1);
	for (long i = 0; i < others; i++)
		pthread_create(&threads[i], NULL, run, NULL);
	if (argc > 2) {
		puts("ready");
		fflush(stdout);
		getchar();
	}
	run(NULL);
	for (long i = 0; i < others; i++)
		pthread_join(threads[i], NULL);
	free(threads);
	return 0;
}
