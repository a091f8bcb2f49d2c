/*
 * Calls every case_ function in a way that a careless hook would break, checks the outcome, and
 * prints how many of those calls returned in this process.
 */
#include <dlfcn.h>
#include <execinfo.h>
#include <immintrin.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include "opaque.h"

#define ROUNDS 100
#define PAGE_BYTES 4096L
#define STACK_BYTES (16 * PAGE_BYTES)

#define TEN(n) n, (n) + 1, (n) + 2, (n) + 3, (n) + 4, (n) + 5, (n) + 6, (n) + 7, (n) + 8, (n) + 9

/* Checks the condition, which makes so many calls of the function, many times over. */
#define CHECK(function, calls, condition)                  \
	do {                                               \
		for (int i = 0; i < ROUNDS; i++)           \
			insist(condition, #condition);     \
		printf(#function " %d\n", (calls)*ROUNDS); \
	} while (0)

int case_relative_operand(int n), case_branch(int n), case_first_calls(int n);
int case_first_jumps(int n), case_landing(int n), case_short(int n), case_early_loop(int n);
int case_loop_to_start(int n), case_table(int n), keeps_registers(void);
long call_on_stack(long (*function)(int count, ...), void *top);

struct large {
	long words[256];
};

struct huge {
	long words[1024];
};

static jmp_buf landing;
static volatile int handled;
static ucontext_t contexts[2];

static void insist(bool holds, const char *what)
{
	if (holds)
		return;
	fprintf(stderr, "broken: %s\n", what);
	exit(1);
}

OPAQUE long case_stack_arguments(long a, long b, long c, long d, long e, long f, long g, long h)
{
	return a + b + c + d + e + f + 100 * g + 1000 * h;
}

OPAQUE long case_passes_on(long a, long b, long c, long d, long e, long f, long g, long h)
{
	static typeof(case_stack_arguments) *volatile next = case_stack_arguments;

	return next(a + 1, b, c, d, e, f, g, h);
}

OPAQUE long case_variadic(int count, ...)
{
	va_list arguments;
	long sum = 0;

	va_start(arguments, count);
	while (count-- > 0) /* NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): it is */
		sum += va_arg(arguments, int);
	va_end(arguments);
	return sum;
}

OPAQUE struct large case_large(struct large value, int index)
{
	value.words[0] = value.words[index];
	return value;
}

OPAQUE long refused_huge(struct huge value, int index)
{
	return value.words[index];
}

OPAQUE void *refused_return_address(void)
{
	return __builtin_return_address(0);
}

OPAQUE void *refused_forwarder(const char *name)
{
	return dlsym(RTLD_NEXT, name);
}

OPAQUE long double case_x87(long double a, double b)
{
	return a * b;
}

/* The ninth is on the stack, and is loaded from there as aligned. */
__attribute__((target("avx"))) OPAQUE __m256d case_vectors(__m256d a, __m256d b, __m256d c,
							   __m256d d, __m256d e, __m256d f,
							   __m256d g, __m256d h, __m256d i)
{
	return *(volatile __m256d *)&i + a + b + c + d + e + f + g + h;
}

__attribute__((target("avx"))) static bool adds_vectors(void)
{
	__m256d v = { 1, 2, 3, 4 };

	return case_vectors(v, v, v, v, v, v, v, v, v + v)[3] == 40;
}

OPAQUE bool case_alignment(void)
{
	return (uintptr_t)__builtin_frame_address(0) % 16 == 0;
}

OPAQUE int case_recursion(int depth)
{
	volatile int below = depth ? case_recursion(depth - 1) : 0;

	return below + 1;
}

OPAQUE int case_longjmp(int value)
{
	if (value)
		longjmp(landing, value);
	return 0;
}

static bool jumps_out(void)
{
	if (setjmp(landing) == 0)
		case_longjmp(1);
	else
		return case_longjmp(0) == 0;
	return false;
}

OPAQUE bool case_backtrace(void *wanted)
{
	void *frames[32];

	for (int count = backtrace(frames, 32); count-- > 0;) {
		if (frames[count] == wanted)
			return true;
	}
	return false;
}

OPAQUE static bool traces_back(void)
{
	volatile bool found = case_backtrace(__builtin_return_address(0));

	return found;
}

OPAQUE void case_handler(int signal __attribute__((unused)))
{
	handled++;
}

OPAQUE bool case_raises(void)
{
	int before = handled;

	return raise(SIGUSR1) == 0 && handled == before + 1;
}

OPAQUE void case_cancelled(bool waits)
{
	while (waits) /* NOLINT(bugprone-infinite-loop): until it is cancelled */
		pause();
}

static void note_cleanup(bool **cleaned)
{
	**cleaned = true;
}

static void *wait_for_cancel(void *flag)
{
	bool *cleaned __attribute__((cleanup(note_cleanup), unused)) = flag;

	case_cancelled(false);
	case_cancelled(true);
	return NULL;
}

static bool cleans_up_on_cancel(void)
{
	bool cleaned = false;
	pthread_t thread;

	pthread_create(&thread, NULL, wait_for_cancel, &cleaned);
	pthread_cancel(thread);
	pthread_join(thread, NULL);
	return cleaned;
}

OPAQUE pid_t case_fork(void)
{
	volatile pid_t child = fork();

	return child;
}

static bool survives_fork(void)
{
	int status = -1;

	if (case_fork() == 0)
		_exit(case_recursion(3));
	wait(&status);
	return WIFEXITED(status) && WEXITSTATUS(status) == 4;
}

OPAQUE int case_yields(int from)
{
	return swapcontext(&contexts[from], &contexts[!from]) + 1;
}

static void coroutine(void)
{
	while (case_yields(1) == 1)
		handled++;
}

/* With nothing readable above it. */
static char *new_stack(void)
{
	char *stack = mmap(NULL, STACK_BYTES + PAGE_BYTES, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	mprotect(stack + STACK_BYTES, PAGE_BYTES, PROT_NONE);
	return stack;
}

/* At every depth, so that some calls have their arguments on two pages. */
OPAQUE static bool sums_at_depth(int depth)
{
	*(volatile char *)__builtin_alloca(depth * PAGE_BYTES / ROUNDS + 1) = 0;
	return case_variadic(60, TEN(0), TEN(10), TEN(20), TEN(30), TEN(40), TEN(50)) == 1770;
}

static void check_shapes(void)
{
	CHECK(case_relative_operand, 1, case_relative_operand(i) == i + 1);
	CHECK(case_branch, 1, case_branch(i) == i + 1);
	CHECK(case_first_calls, 1, case_first_calls(i) == i + 1);
	CHECK(case_first_jumps, 1, case_first_jumps(i) == i + 1);
	CHECK(case_landing, 1, case_landing(i) == i + 1);
	CHECK(case_short, 1, case_short(i) == i + 1);
	CHECK(case_early_loop, 1, case_early_loop(i) == i + 1);
	CHECK(case_table, 1, case_table(i) == i + 1);
	CHECK(case_registers, 1, keeps_registers());
	insist(case_loop_to_start(7) == 8, "case_loop_to_start");
	puts("case_loop_to_start 1");
}

static void check_arguments(void)
{
	static struct large large = { .words[255] = 7 };
	char *top = new_stack() + STACK_BYTES;

	CHECK(case_stack_arguments, 2, case_stack_arguments(1, 1, 1, 1, 1, 1, 2, 3) == 3206);
	CHECK(case_passes_on, 1, case_passes_on(1, 1, 1, 1, 1, 1, 2, 3) == 3207);
	CHECK(case_variadic, 2, sums_at_depth(i) && call_on_stack(case_variadic, top) == 0);
	CHECK(case_large, 1, case_large(large, 255).words[0] == 7);
	CHECK(case_x87, 1, case_x87(i, 0.5) == i / 2.0L);
	CHECK(case_alignment, 1, case_alignment());
	if (__builtin_cpu_supports("avx"))
		CHECK(case_vectors, 1, adds_vectors());
}

static void check_control(void)
{
	signal(SIGUSR1, case_handler);
	getcontext(&contexts[1]);
	contexts[1].uc_stack = (stack_t){ .ss_sp = new_stack(), .ss_size = STACK_BYTES };
	makecontext(&contexts[1], coroutine, 0);
	case_yields(0);

	CHECK(case_recursion, 50, case_recursion(49) == 50);
	CHECK(case_longjmp, 1, jumps_out());
	CHECK(case_backtrace, 1, traces_back());
	CHECK(case_raises, 1, case_raises());
	printf("case_handler %d\n", handled);
	insist(case_yields(0) == 1 && cleans_up_on_cancel() && survives_fork(), "control");
	puts("case_yields 3\ncase_cancelled 1\ncase_fork 1");
}

int main(void)
{
	check_shapes();
	check_arguments();
	check_control();
	return 0;
}
