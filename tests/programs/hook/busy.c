/*
 * Threads that call, sleep, take signals, start threads and check themselves, until standard input
 * ends. Each line of input is answered with the number of rounds so far, and whether the marked
 * region is being timed.
 *
 * With "fault", it instead waits in a signal handler that interrupted faulty_start(). With
 * "lenient", it only says so if epoll_wait is interrupted, as when whystall dies just then.
 */
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>
#include <whystall.h>

#include "opaque.h"

#define PAGE_BYTES 4096
#define CALLS_PER_ROUND 2000

int slow_start(int n), faulty_start(const int *n), case_early_loop(int n), case_first_calls(int n);

static long rounds;
static bool is_timed, is_lenient;
static int *forbidden;

static void insist(bool holds, const char *what)
{
	if (holds)
		return;
	fprintf(stderr, "broken: %s: %s\n", what, strerror(errno));
	_exit(1);
}

OPAQUE int work(int (*step)(int), int n)
{
	char text[32];

	snprintf(text, sizeof(text), "%d", step(n));
	return (int)strtol(text, NULL, 10) + case_early_loop(3) + case_first_calls(0);
}

static void *run_round(void *unused)
{
	for (int i = 0; i < CALLS_PER_ROUND; i++) {
		WHYSTALL_BEGIN(turn);
		insist(work(slow_start, i) == i + 6 && slow_start(slow_start(i)) == i + 2, "work");
		if (!i)
			__atomic_store_n(&is_timed, whystall_in_turn.entry != NULL,
					 __ATOMIC_RELAXED);
		WHYSTALL_END(turn);
	}
	__atomic_add_fetch(&rounds, 1, __ATOMIC_RELAXED);
	return unused;
}

static void linger(int signal __attribute__((unused)))
{
	for (int i = 0; i < 100; i++)
		insist(slow_start(i) == i + 1, "handler");
}

static void *keep_calling(void *unused)
{
	for (;;)
		run_round(unused);
	return unused;
}

static void *keep_starting(void *unused)
{
	for (pthread_t thread;;) {
		errno = pthread_create(&thread, NULL, run_round, NULL);
		/* No thread can be started while another is in exec. */
		insist(!errno || errno == EAGAIN, "pthread_create");
		if (!errno)
			pthread_join(thread, NULL);
	}
	return unused;
}

static void *keep_signalling(void *thread)
{
	for (;;) {
		insist(nanosleep(&(struct timespec){ .tv_nsec = 200000 }, NULL) == 0, "nanosleep");
		pthread_kill(*(pthread_t *)thread, SIGUSR1);
	}
	return NULL;
}

static void *keep_waiting(void *unused)
{
	struct epoll_event event;

	for (int fd = epoll_create1(0);;) {
		if (epoll_wait(fd, &event, 1, 1000) == 0)
			continue;
		insist(is_lenient && errno == EINTR, "epoll_wait");
		fputs("interrupted\n", stderr);
	}
	return unused;
}

static void answer(void)
{
	char line[16];

	do
		dprintf(STDOUT_FILENO, "%ld %s\n", __atomic_load_n(&rounds, __ATOMIC_RELAXED),
			__atomic_load_n(&is_timed, __ATOMIC_RELAXED) ? "timed" : "untimed");
	while (read(STDIN_FILENO, line, sizeof(line)) > 0);
}

static void answer_then_allow(int signal __attribute__((unused)))
{
	answer();
	mprotect(forbidden, PAGE_BYTES, PROT_READ);
}

int main(int argc, char **argv)
{
	pthread_t caller;
	pthread_t other;

	if (argc > 1 && strcmp(argv[1], "fault") == 0) {
		forbidden = mmap(NULL, PAGE_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		sigaction(SIGSEGV,
			  &(struct sigaction){ .sa_handler = answer_then_allow,
					       .sa_flags = SA_RESTART },
			  NULL);
		return faulty_start(forbidden) + faulty_start(forbidden) != 2;
	}
	is_lenient = argc > 1 && strcmp(argv[1], "lenient") == 0;
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = linger, .sa_flags = SA_RESTART },
		  NULL);
	pthread_create(&caller, NULL, keep_calling, NULL);
	pthread_create(&other, NULL, keep_starting, NULL);
	pthread_create(&other, NULL, keep_signalling, &caller);
	pthread_create(&other, NULL, keep_waiting, NULL);
	/* Its first round shows that every thread is under way. */
	while (!__atomic_load_n(&rounds, __ATOMIC_RELAXED))
		usleep(100);
	answer();
	_exit(0);
}
