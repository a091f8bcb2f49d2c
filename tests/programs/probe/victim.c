/*
 * victim MODE [OPTION...]: waits or spins in short rounds, and exits as soon as it notices that it
 * was tampered with. It first prints the address of a function pointer that it calls in every
 * round, and after each round the number of SIGRTMINs it has handled.
 *
 * Modes: nanosleep, poll, futex, epoll, read, sigsuspend, spin, rseq, strict (seccomp).
 * Options: long (a round lasts an hour), helper (a second thread, asleep), heir (once the pointer
 * changes, a forked child goes on beside it), stuck (it first waits uninterruptibly for a byte of
 * input), undumpable.
 */
#include <errno.h>
#include <linux/futex.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/rseq.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/timerfd.h>
#include <time.h>
#include <unistd.h>

enum {
	REGISTERS = 16,
	KEPT_BY_SYSCALL = 14,
	XSAVE_BYTES = 4096
};
enum {
	CALLER_PARENT,
	CALLER_CHILD
};

/* In place of a system call's number. */
#define SPIN UINT64_MAX

/* Shared with victim_round.S. The first registers are a system call's number and arguments. */
uint64_t before[REGISTERS];
uint64_t after[REGISTERS];
_Alignas(64) char vectors_before[XSAVE_BYTES];
_Alignas(64) char vectors_after[XSAVE_BYTES];
volatile bool spinning;
void run_round(void);
void run_sequence(void *rseq_cs);

static void ignore_call(int from __attribute__((unused)))
{
}

static void (*volatile hook)(int caller) = ignore_call;
static volatile sig_atomic_t signals_handled;
static int caller = CALLER_PARENT;
static long round_ms = 5;
static sigset_t own_mask;
static char **options;

static void require(bool condition, const char *what)
{
	if (condition)
		return;
	fprintf(stderr, "victim: %s\n", what);
	_exit(1);
}

static bool has(const char *option)
{
	for (char **given = options; *given; given++)
		if (strcmp(*given, option) == 0)
			return true;
	return false;
}

static void on_signal(int signal)
{
	if (signal == SIGALRM)
		spinning = false;
	else
		signals_handled++;
}

static long now_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static struct timespec round_time(void)
{
	return (struct timespec){ round_ms / 1000, round_ms % 1000 * 1000000 };
}

static void set_alarm(void)
{
	struct timespec time = round_time();

	setitimer(ITIMER_REAL,
		  &(struct itimerval){ .it_value = { time.tv_sec, time.tv_nsec / 1000 } }, NULL);
}

static void run_checked(const uint64_t *leading, size_t count, int kept)
{
	const size_t xmm_offset = 160;
	const size_t xmm_bytes = 256;
	const size_t extended_offset = 576;

	for (size_t i = 0; i < REGISTERS; i++)
		before[i] = i < count ? leading[i] : 0x0101010101010101 * (i + 1);
	run_round();
	require(memcmp(before + 1, after + 1, (kept - 1) * sizeof(*before)) == 0,
		"a register changed");
	require(memcmp(vectors_before + xmm_offset, vectors_after + xmm_offset, xmm_bytes) == 0 &&
			memcmp(vectors_before + extended_offset, vectors_after + extended_offset,
			       XSAVE_BYTES - extended_offset) == 0,
		"a vector register changed");
}

static void wait_in(long expected, long number, uint64_t a, uint64_t b, uint64_t c, uint64_t d)
{
	int handled = signals_handled;

	run_checked((uint64_t[]){ number, a, b, c, d }, 5, KEPT_BY_SYSCALL);
	if ((long)after[0] == -EINTR && signals_handled != handled)
		return;
	require((long)after[0] != -EINTR || expected == -EINTR, "a call failed with EINTR");
	require((long)after[0] == expected, "a call returned the wrong result");
}

static void wait_or_spin(void)
{
	static int fd = -1;
	struct timespec time = round_time();
	uint64_t words[2] = { 0 };
	sigset_t mask = own_mask;

	if (has("nanosleep")) {
		wait_in(0, SYS_nanosleep, (uintptr_t)&time, 0, 0, 0);
	} else if (has("poll")) {
		wait_in(0, SYS_poll, 0, 0, round_ms, 0);
	} else if (has("futex")) {
		wait_in(-ETIMEDOUT, SYS_futex, (uintptr_t)words, FUTEX_WAIT, 0, (uintptr_t)&time);
	} else if (has("epoll")) {
		fd = fd < 0 ? epoll_create1(0) : fd;
		wait_in(0, SYS_epoll_wait, fd, (uintptr_t)words, 1, round_ms);
	} else if (has("read")) {
		fd = fd < 0 ? timerfd_create(CLOCK_MONOTONIC, 0) : fd;
		timerfd_settime(fd, 0, &(struct itimerspec){ .it_value = time }, NULL);
		wait_in(sizeof(*words), SYS_read, fd, (uintptr_t)words, sizeof(*words), 0);
	} else if (has("sigsuspend")) {
		sigdelset(&mask, SIGALRM);
		set_alarm();
		wait_in(-EINTR, SYS_rt_sigsuspend, (uintptr_t)&mask, sizeof(uint64_t), 0, 0);
	} else if (has("rseq")) {
		require(__rseq_size > 0, "no rseq");
		struct rseq *rseq = (void *)((char *)__builtin_thread_pointer() + __rseq_offset);
		spinning = true;
		set_alarm();
		while (spinning)
			run_sequence(&rseq->rseq_cs);
	} else {
		spinning = true;
		set_alarm();
		run_checked((uint64_t[]){ SPIN }, 1, REGISTERS);
		require(after[0] == SPIN, "a register changed");
	}
}

static void run_one_round(void)
{
	int handled = signals_handled;
	long start_us = now_us();
	sigset_t mask = { 0 };

	wait_or_spin();
	require(now_us() - start_us >= round_ms * 1000 || signals_handled != handled,
		"a wait was cut short");
	sigprocmask(SIG_BLOCK, NULL, &mask);
	require(memcmp(&mask, &own_mask, sizeof(uint64_t)) == 0, "the signal mask changed");
	hook(caller);
}

static void *sleep_for_good(void *unused)
{
	while (pause() < 0)
		continue;
	return unused;
}

static void set_up(void)
{
	static char signal_stack[1 << 16];
	struct sigaction action = { .sa_handler = on_signal, .sa_flags = SA_ONSTACK };
	pthread_t helper;
	sigset_t all;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	if (has("helper"))
		pthread_create(&helper, NULL, sleep_for_good, NULL);
	sigaltstack(&(stack_t){ .ss_sp = signal_stack, .ss_size = sizeof(signal_stack) }, NULL);
	sigaction(SIGRTMIN, &action, NULL);
	sigaction(SIGALRM, &action, NULL);
	sigaddset(&own_mask, has("sigsuspend") ? SIGALRM : SIGUSR2);
	sigprocmask(SIG_SETMASK, &own_mask, NULL);
	if (has("long"))
		round_ms = 3600 * 1000;
	if (has("undumpable"))
		prctl(PR_SET_DUMPABLE, 0L);
}

static void fork_heir(void)
{
	static bool forked;

	if (forked || hook == ignore_call)
		return;
	forked = true;
	if (fork() == 0) {
		prctl(PR_SET_PDEATHSIG, (long)SIGKILL);
		close(STDOUT_FILENO);
		caller = CALLER_CHILD;
	}
}

static int read_byte(void *byte)
{
	return read(STDIN_FILENO, byte, 1) != 1;
}

/* Only SIGKILL interrupts the wait for a vforked child. */
static void get_stuck(void)
{
	static _Alignas(16) char stack[1 << 16];
	char byte;

	clone(read_byte, stack + sizeof(stack), CLONE_VFORK | SIGCHLD, &byte);
}

int main(int argc __attribute__((unused)), char **argv)
{
	char byte;

	options = argv + 1;
	set_up();
	setlinebuf(stdout);
	printf("%p\n", (void *)&hook);
	if (has("strict")) {
		prctl(PR_SET_SECCOMP, (long)SECCOMP_MODE_STRICT);
		while (puts("0") >= 0 && read_byte(&byte) == 0)
			continue;
		syscall(SYS_exit, 0);
	}
	if (has("stuck"))
		get_stuck();
	for (;;) {
		run_one_round();
		if (has("heir"))
			fork_heir();
		printf("%d\n", signals_handled);
	}
}
