/*
 * Functions whose slow calls are planted. Usage: timed [wait] SCENARIO [NUMBER...]
 * With "wait" it says "ready", runs the scenario for each line of input, and says "done" each time.
 */
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "spin.h"

#define EVERY 1000
#define FIRST_PLANTED 3
#define USUAL_NS 200
#define SLOW_NS 20000
#define TIMER_NS 100000L
#define PAGE_BYTES 4096

static char **words;

static long number(int place)
{
	return strtol(words[place], NULL, 10);
}

static int is_planted(long index)
{
	return index < FIRST_PLANTED || index % EVERY == 0;
}

TIMED void work(long index, uint64_t ns)
{
	(void)index;
	spin(ns);
}

static TIMED void run_calls(long calls, uint64_t usual_ns, uint64_t slow_ns)
{
	for (long i = 0; i < calls; i++)
		work(i, is_planted(i) ? slow_ns : usual_ns); /* the planted caller */
}

/* CALLS USUAL_NS SLOW_NS */
static void steady(void)
{
	run_calls(number(1), number(2), number(3));
}

/* CALLS: three in ten take 25 times as long as the others. */
static void bimodal(void)
{
	for (long i = 0; i < number(1); i++)
		work(i, is_planted(i) ? 2 * SLOW_NS : i % 10 < 3 ? 25 * USUAL_NS : USUAL_NS);
}

/* CALLS: from 200 ns up to 5 us and back. */
static void drift(void)
{
	long half = number(1) / 2;

	for (long i = 0; i < 2 * half; i++) {
		uint64_t usual_ns = USUAL_NS + (half - labs(half - i)) * 24 * USUAL_NS / half;

		work(i, is_planted(i) ? SLOW_NS + 5 * usual_ns : usual_ns);
	}
}

static void *run_thread(void *unused)
{
	printf("%d\n", gettid());
	run_calls(number(3), USUAL_NS, SLOW_NS);
	return unused;
}

/* ROUNDS THREADS CALLS: prints each thread's id. */
static void threads(void)
{
	pthread_t *ids = calloc(number(2), sizeof(*ids));

	for (long round = 0; round < number(1); round++) {
		for (long i = 0; i < number(2); i++)
			pthread_create(&ids[i], NULL, run_thread, NULL);
		for (long i = 0; i < number(2); i++)
			pthread_join(ids[i], NULL);
	}
	free(ids);
}

/* NOLINTNEXTLINE(misc-no-recursion) */
TIMED long descend(long depth, uint64_t ns)
{
	volatile long below = depth ? descend(depth - 1, ns) : 0;

	spin(depth ? 0 : ns);
	return below + 1;
}

/* ROUNDS DEPTH */
static void recursion(void)
{
	for (long i = 0; i < number(1); i++)
		descend(number(2) - 1, i == EVERY ? 50 * SLOW_NS : 0);
}

static volatile sig_atomic_t handled;

static void handle(int signal)
{
	work(signal, 0);
	handled++;
}

/* SIGNALS: prints how many calls it made, in the handler and out of it. */
static void signals(void)
{
	struct itimerval often = { { 0, 100 }, { 0, 100 } };
	long calls = 0;

	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = handle }, NULL);
	setitimer(ITIMER_REAL, &often, NULL);
	while (handled < number(1))
		work(calls++, 0);
	signal(SIGALRM, SIG_IGN);
	printf("%ld\n", calls + handled);
}

TIMED pid_t divide(void)
{
	volatile pid_t child = fork();

	return child;
}

/* CALLS: the child makes as many, and lingers. */
static void forking(void)
{
	int status;
	pid_t child = divide();

	run_calls(number(1), USUAL_NS, USUAL_NS);
	if (child == 0)
		_exit(usleep(250000));
	waitpid(child, &status, 0);
	printf("%d\n", status);
}

TIMED void always(void)
{
	spin(USUAL_NS);
}

TIMED void seldom(uint64_t ns)
{
	spin(ns);
}

TIMED void briefly(void)
{
	spin(1);
}

TIMED void dispatch(long index)
{
	static char bytes[4 * PAGE_BYTES];

	always();
	if (index % EVERY == 0) {
		briefly();
		seldom(SLOW_NS);
	}
	if (index % EVERY == 250 && getrandom(bytes, sizeof(bytes), 0) < 0)
		abort();
	spin(index % EVERY == 500 ? SLOW_NS : 0);
	spin(index % EVERY == 750 ? 3 * TIMER_NS : 0);
}

/* CALLS: in turn a slow callee, a system call, the function itself, and a timer's interrupt. */
static void callees(void)
{
	const struct itimerspec soon = { .it_value.tv_nsec = TIMER_NS };
	int timer = timerfd_create(CLOCK_MONOTONIC, 0);

	for (long i = 0; i < number(1); i++) {
		if (i % EVERY == 750)
			timerfd_settime(timer, 0, &soon, NULL);
		dispatch(i);
	}
}

/* CALLS: prints the page faults taken meanwhile, with calls of many lengths and many slow ones. */
static void faults(void)
{
	struct rusage before, after;
	long calls = number(1);

	getrusage(RUSAGE_THREAD, &before);
	for (long i = 0; i < calls; i++)
		work(i, i % 50 ? 0 : SLOW_NS / 10 + i % 7 * SLOW_NS / 10);
	getrusage(RUSAGE_THREAD, &after);
	printf("%ld\n", after.ru_minflt - before.ru_minflt);
}

TIMED void stamp(uint64_t *first_ns, uint64_t *last_ns)
{
	*first_ns = now_ns();
	spin(SLOW_NS);
	*last_ns = now_ns();
}

/* CALLS: prints the clock as each call saw it at its two ends. */
static void stamps(void)
{
	for (long i = 0; i < number(1); i++) {
		uint64_t first_ns = now_ns(), last_ns = 0;

		stamp(&first_ns, &last_ns);
		printf("%lu %lu\n", first_ns, last_ns);
		if (i % 3 == 0)
			usleep(10000);
	}
}

/* PATH: calls a library's function for half a second. */
static void plugin(void)
{
#ifndef STATIC
	void (*function)(void) = dlsym(dlopen(words[1], RTLD_NOW), "plugged_in");

	for (int i = 0; i < 500; i++) {
		function();
		usleep(1000);
	}
#endif
}

#define LEAF(name)                      \
	TIMED void leaf_##name(long ns) \
	{                               \
		spin(ns);               \
	}
#define LIST(name) leaf_##name,
#define TEN(each, n)                                                                            \
	each(n##0) each(n##1) each(n##2) each(n##3) each(n##4) each(n##5) each(n##6) each(n##7) \
		each(n##8) each(n##9)
#define FIFTY(each, n) \
	TEN(each, n##0) TEN(each, n##1) TEN(each, n##2) TEN(each, n##3) TEN(each, n##4)
#define ALL(each) \
	FIFTY(each, 1) FIFTY(each, 2) FIFTY(each, 3) FIFTY(each, 4) FIFTY(each, 5) FIFTY(each, 6)

ALL(LEAF)

/* Each of 300 functions is called 20 times more than there are before it; its first is slow. */
static void leaves(void)
{
	void (*const all[])(long) = { ALL(LIST) };

	for (size_t i = 0; i < sizeof(all) / sizeof(all[0]); i++)
		for (size_t call = 0; call < 20 + i; call++)
			all[i](call ? 0 : SLOW_NS);
}

static void run(void)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} scenarios[] = {
		{ "steady", steady },	{ "bimodal", bimodal },	    { "drift", drift },
		{ "threads", threads }, { "recursion", recursion }, { "signals", signals },
		{ "fork", forking },	{ "callees", callees },	    { "faults", faults },
		{ "stamps", stamps },	{ "plugin", plugin },	    { "leaves", leaves },
	};

	for (size_t i = 0; i < sizeof(scenarios) / sizeof(scenarios[0]); i++) {
		if (strcmp(scenarios[i].name, words[0]) == 0) {
			scenarios[i].run();
			return;
		}
	}
	exit(2);
}

int main(int argc, char **argv)
{
	char line[16];

	if (argc < 2)
		return 2;
	spin_calibrate();
	words = argv + 1;
	if (strcmp(words[0], "wait") != 0) {
		run();
		return 0;
	}
	words++;
	setlinebuf(stdout);
	for (puts("ready"); fgets(line, sizeof(line), stdin); puts("done"))
		run();
	return 0;
}
